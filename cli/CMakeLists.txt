spare_library(cli
  PUBLIC spare_objects spare_report spare_server spare_trainer absl::log_globals absl::log_initialize
  PRIVATE spare_grpc CLI11::CLI11 indicators::indicators)

set(revision ${PROJECT_BINARY_DIR}/embedded/revision.h)
add_custom_target(spare_revision BYPRODUCTS ${revision}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${revision} -P ${PROJECT_SOURCE_DIR}/tools/cmake/Revision.cmake
  COMMENT "Checking the revision")
add_dependencies(spare_cli spare_revision)
target_include_directories(spare_cli PRIVATE ${PROJECT_BINARY_DIR}/embedded)
add_dependencies(spare_generated spare_revision)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS SPARE_VERSION="${PROJECT_VERSION}")

add_executable(spare main.cc)
target_link_libraries(spare PRIVATE spare_cli)
set_target_properties(spare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
