find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
# Tests compile three times faster without optimisation.
kerneltrail_add_precompiled_header(test_headers OPTIONS -O0 LIBRARIES GTest::gmock HEADERS <gmock/gmock.h> <gtest/gtest.h>)

kerneltrail_sources(sources support)
set_source_files_properties(support/paths.cpp PROPERTIES
    COMPILE_DEFINITIONS KERNELTRAIL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_library(test_support STATIC)
kerneltrail_compile(test_support PRECOMPILED common_headers SOURCES ${sources})
target_link_libraries(test_support PUBLIC kerneltrail_model GTest::gmock SQLite::SQLite3)

# Adds a test program made of the given folders.
function(kerneltrail_add_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL;PRECOMPILED" "FOLDERS;LIBRARIES")
    if(NOT arg_PRECOMPILED)
        set(arg_PRECOMPILED test_headers)
    endif()
    kerneltrail_sources(sources ${arg_FOLDERS})
    if(NOT sources)
        return()
    endif()
    add_executable(${name})
    kerneltrail_compile(${name} PRECOMPILED ${arg_PRECOMPILED} SOURCES ${sources})
    target_link_libraries(${name} PRIVATE test_support ${arg_LIBRARIES})
    gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
        PROPERTIES TIMEOUT 300 LABELS ${arg_LABEL})
endfunction()

kerneltrail_add_tests(model_tests LABEL model FOLDERS model LIBRARIES GTest::gmock_main ZLIB::ZLIB PkgConfig::zstd
    $<$<PLATFORM_ID:Linux>:archive> libarchive protozero) # Debian's writers need more libraries than its static one names.
add_dependencies(model_tests kerneltrail)
if(WIN32)
    add_subdirectory(windows)
endif()
if(NOT LINUX)
    return() # The other tests need a recorder.
endif()
find_package(benchmark REQUIRED)
kerneltrail_add_tests(cli_tests LABEL cli FOLDERS cli LIBRARIES GTest::gmock_main)
if(KERNELTRAIL_HAVE_CUPTI)
    add_dependencies(cli_tests recorded_programs)
endif()
if(KERNELTRAIL_HAVE_QT)
    # Its other definitions hold the checkout's path, which would keep checkouts from sharing ccache's results.
    set_property(TARGET Qt6::Test PROPERTY INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)
    kerneltrail_add_tests(gui_tests LABEL gui FOLDERS gui LIBRARIES kerneltrail_workbench Qt6::Test
        PRECOMPILED unoptimised_qt_headers)
    add_dependencies(gui_tests kerneltrail kerneltrail-gui)
    if(KERNELTRAIL_HAVE_CUPTI)
        add_dependencies(gui_tests recorded_programs)
    endif()
endif()

if(KERNELTRAIL_HAVE_CUPTI)
    add_subdirectory(collector)
    add_subdirectory(gpu)
endif()
add_test(NAME Install.WorksAfterItIsMoved
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/moved_prefix ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
set_tests_properties(Install.WorksAfterItIsMoved PROPERTIES TIMEOUT 300 LABELS install)
add_test(NAME Browser.WorksTheHtmlReport
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser/report_test.py $<TARGET_FILE:kerneltrail>)
set_tests_properties(Browser.WorksTheHtmlReport PROPERTIES TIMEOUT 300 LABELS browser SKIP_RETURN_CODE 77)
# Debian's own Python, which has python3-jsonschema.
find_program(KERNELTRAIL_SYSTEM_PYTHON python3 HINTS /usr/bin)
foreach(subject Schemas Completion)
    string(TOLOWER ${subject} script)
    add_test(NAME CommandLine.${subject}
        COMMAND ${KERNELTRAIL_SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/${script}_test.py)
    set_tests_properties(CommandLine.${subject} PROPERTIES TIMEOUT 300 LABELS cli ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()
file(GLOB pythonTests CONFIGURE_DEPENDS python/test_*.py)
foreach(file IN LISTS pythonTests)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q -p no:cacheprovider ${file})
    set_tests_properties(Python.${name} PROPERTIES TIMEOUT 300 LABELS python ENVIRONMENT KERNELTRAIL_BUILD=${PROJECT_BINARY_DIR})
endforeach()
add_subdirectory(benchmarks)
add_subdirectory(fuzz)
