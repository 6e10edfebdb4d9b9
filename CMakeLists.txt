cmake_minimum_required(VERSION 3.29)
project(spare VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(tools/cmake/Dependencies.cmake)
include(tools/cmake/Targets.cmake)

# From the lowest layer up; tools/check_includes.py holds the includes to this order.
foreach(folder proto core storage/objects data graph search storage/versions storage/state
               storage/logs catalog models recommend eval report server trainer cli)
  add_subdirectory(${folder})
endforeach()

include(tools/cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
