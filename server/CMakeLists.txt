spare_library(server
  PUBLIC spare_recommend
  PRIVATE spare_grpc absl::random_random gRPC::grpc++_reflection nlohmann_json::nlohmann_json
          OpenSSL::SSL opentelemetry-cpp::otlp_http_exporter opentelemetry-cpp::trace
          prometheus-cpp::core prometheus-cpp::pull)
target_include_directories(spare_server SYSTEM PRIVATE ${HTTPLIB_INCLUDE})
set_source_files_properties(http_server.cc PROPERTIES
  COMPILE_DEFINITIONS "CPPHTTPLIB_OPENSSL_SUPPORT;CPPHTTPLIB_LISTEN_BACKLOG=1024")
set_source_files_properties(openapi.cc PROPERTIES
  COMPILE_DEFINITIONS SPARE_VERSION="${PROJECT_VERSION}")
