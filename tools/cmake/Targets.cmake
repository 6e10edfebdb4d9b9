# What all of the project's own code is compiled with.
add_library(spare_options INTERFACE)
target_include_directories(spare_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(spare_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-sign-compare)
target_link_libraries(spare_options INTERFACE
  absl::check absl::flat_hash_map absl::flat_hash_set absl::log absl::statusor absl::str_format
  absl::strings absl::synchronization absl::time)

# Everything that must be generated before the sources can be parsed.
add_custom_target(spare_generated)

# Makes the library spare_<name> from the sources in and below the current folder.
function(spare_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(spare_${name} STATIC ${sources})
  target_link_libraries(spare_${name} PUBLIC spare_options ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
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
