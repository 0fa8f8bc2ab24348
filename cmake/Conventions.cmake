# How every target is compiled, and the helpers that the folders' lists share.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerneltrail)

if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2) # Optimised, but assertions stay on.
endif()
# Records are filled with designated initialisers, where a field that is left out means "unknown".
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC 12 reports these inside std::string and std::optional when it inlines them (GCC bugs 105329, 80635).
    add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # As on x86-64, where the readers are fuzzed: char is signed, and no product is fused with a sum.
    add_compile_options(-fsigned-char -ffp-contract=off $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
endif()
if(KERNELTRAIL_WERROR)
    add_compile_options(-Werror)
endif()
add_compile_options(-pthread) # Some libraries ask for it, and a precompiled header must agree with all its users.
include_directories(${PROJECT_SOURCE_DIR})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # The sloppiness lets ccache work with precompiled headers; the base folder lets clones share results.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime CCACHE_INODECACHE=1 ${CCACHE})
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

# A file or folder with a system's name is for that system alone, and posix for all but Windows.
if(WIN32)
    set(otherSystems "posix|linux|macos")
    add_compile_definitions(_WIN32_WINNT=0x0A00 _FILE_OFFSET_BITS=64 NOMINMAX)
    add_compile_options(-Wa,-mbig-obj)
    # A program needs no DLL beside it, and has as much stack as on Linux.
    add_link_options(-static LINKER:--gc-sections,--stack,8388608)
elseif(APPLE)
    set(otherSystems "windows|linux")
else()
    set(otherSystems "windows|macos")
endif()

# Sets `variable` to this system's sources and headers under the given folders.
function(kerneltrail_sources variable)
    set(patterns)
    foreach(folder IN LISTS ARGN)
        list(APPEND patterns ${folder}/*.cpp ${folder}/*.h)
    endforeach()
    file(GLOB_RECURSE found RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
    list(FILTER found EXCLUDE REGEX "/(${otherSystems})(/|\\.cpp$)")
    list(TRANSFORM found PREPEND ${PROJECT_SOURCE_DIR}/)
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Of the copies of an inline function or template, the linker keeps the first that it meets. So a program that has
# unoptimised parts must begin with the optimised layers of the model and the given libraries, or it runs at half speed.
function(kerneltrail_link_optimised_first program)
    get_property(layers GLOBAL PROPERTY KERNELTRAIL_OPTIMISED_LAYERS)
    set(libraries ${layers} ${ARGN})
    list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>")
    if(APPLE)
        list(TRANSFORM libraries PREPEND -Wl,-force_load,)
        target_link_options(${program} PRIVATE ${libraries})
    else()
        target_link_options(${program} PRIVATE -Wl,--whole-archive ${libraries} -Wl,--no-whole-archive)
    endif()
endfunction()

# Says that a part is not built, or stops where all parts are required.
function(kerneltrail_leave_out part reason)
    if(KERNELTRAIL_REQUIRE_ALL)
        message(FATAL_ERROR "Cannot build ${part}: ${reason}")
    endif()
    message(NOTICE "Leaving out ${part}: ${reason}")
endfunction()
