find_package(GTest CONFIG REQUIRED)

add_library(spare_test_support STATIC support/support.cc)
target_link_libraries(spare_test_support PUBLIC spare_trainer GTest::gmock)
target_precompile_headers(spare_test_support PRIVATE ${spare_common_headers} <gmock/gmock.h>)

# One program for each folder, run as a whole, so that its tests can share a trained model.
function(spare_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE spare_test_support GTest::gmock_main ${ARGN})
  target_precompile_headers(${folder}_test REUSE_FROM spare_test_support)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

spare_test(core)
spare_test(data)
spare_test(graph)
spare_test(search hwy::hwy torch)
spare_test(storage spare_logs)
spare_test(models hwy::hwy torch)
spare_test(recommend)
spare_test(eval)
spare_test(report spare_report)
spare_test(server spare_cli torch)
spare_test(threads spare_server)  # Without gRPC, which ThreadSanitizer cannot follow.
spare_test(trainer)

find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "e2e/" name ${name})
  add_test(NAME ${name} COMMAND Python::Interpreter -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PROGRAM_UNDER_TEST=$<TARGET_FILE:spare>;CPP_EXAMPLE=$<TARGET_FILE:example_client>"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
set_tests_properties(e2e/real_data PROPERTIES COST 1000)  # The longest starts first.

# With Clang, which has libFuzzer, this is the fuzzer. Otherwise it is only compiled.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(reader_fuzzer fuzz/reader_fuzzer.cc)
  target_link_options(reader_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(reader_fuzzer OBJECT fuzz/reader_fuzzer.cc)
endif()
target_link_libraries(reader_fuzzer PRIVATE spare_data)
