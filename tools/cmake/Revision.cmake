# Run as a script at each build. It writes the commit to the header OUTPUT, if that has changed. A
# tree without its history takes SPARE_REVISION from the environment.
set(revision "$ENV{SPARE_REVISION}")
if(NOT revision AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/../../.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12
    WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}
    OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT revision)
  set(revision "revision unknown")
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define SPARE_REVISION \"${revision}\"\n")
