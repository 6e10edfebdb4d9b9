# What all of the project's own code is compiled with.
add_library(spare_options INTERFACE)
target_include_directories(spare_options INTERFACE ${PROJECT_SOURCE_DIR})
# No caller of a maths function reads errno, and without it a root is one instruction.
target_compile_options(spare_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-sign-compare -fno-math-errno)
target_link_libraries(spare_options INTERFACE
  absl::check absl::flat_hash_map absl::flat_hash_set absl::log absl::statusor absl::str_format
  absl::strings absl::synchronization absl::time OpenMP::OpenMP_CXX protobuf::libprotobuf)

# The libraries' headers that most files include are parsed once, for all that have those options.
set(spare_common_headers
  <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional>
  <random> <ranges> <span> <string> <thread> <vector> <absl/container/flat_hash_map.h>
  <absl/container/flat_hash_set.h> <absl/functional/function_ref.h> <absl/status/statusor.h>
  <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
  <absl/strings/str_split.h> <absl/time/clock.h> <google/protobuf/generated_message_reflection.h>
  <google/protobuf/map_field.h> <google/protobuf/message.h> <google/protobuf/timestamp.pb.h>)

# Everything that must be generated before the sources can be parsed.
add_custom_target(spare_generated)

# Makes the library spare_<name> from the sources in and below the current folder.
function(spare_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(spare_${name} STATIC ${sources})
  target_link_libraries(spare_${name} PUBLIC spare_options ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(name STREQUAL "core")
    target_precompile_headers(spare_core PRIVATE ${spare_common_headers})
  else()
    target_precompile_headers(spare_${name} REUSE_FROM spare_core)
  endif()
endfunction()

# Lets a target's code write `#include "<folder>/<file>.inc"` to get a text file as a string literal.
function(spare_embed target)
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${relative}.inc
         CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
