set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

add_library(spare_proto STATIC
  grpc/health/v1/health.proto spare/store/v1/item_state.proto spare/store/v1/version.proto
  spare/v1/catalog.proto spare/v1/events.proto spare/v1/placements.proto spare/v1/recommender.proto)
protobuf_generate(TARGET spare_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR}
                  PROTOC_OUT_DIR ${generated})
target_include_directories(spare_proto SYSTEM PUBLIC ${generated})
target_link_libraries(spare_proto PUBLIC protobuf::libprotobuf)

add_library(spare_grpc STATIC spare/v1/catalog.proto spare/v1/events.proto spare/v1/recommender.proto)
protobuf_generate(TARGET spare_grpc LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
                  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
                  IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR} PROTOC_OUT_DIR ${generated})
target_link_libraries(spare_grpc PUBLIC spare_proto gRPC::grpc++)

set_target_properties(spare_proto spare_grpc PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
add_dependencies(spare_generated spare_proto spare_grpc)
