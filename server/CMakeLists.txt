spare_library(server
  PUBLIC spare_logs spare_recommend
  PRIVATE spare_data spare_grpc absl::random_random gRPC::grpc++_reflection nlohmann_json::nlohmann_json
          OpenSSL::SSL opentelemetry-cpp::otlp_http_exporter opentelemetry-cpp::trace
          prometheus-cpp::core prometheus-cpp::pull)
spare_embed(spare_server transport/console.html ../proto/spare/v1/catalog.proto
            ../proto/spare/v1/events.proto ../proto/spare/v1/recommender.proto)
set_source_files_properties(transport/openapi.cc PROPERTIES
  COMPILE_DEFINITIONS SPARE_VERSION="${PROJECT_VERSION}")
