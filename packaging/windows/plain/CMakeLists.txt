# The libraries whose own build files cannot cross-compile them, or leave out their description for pkg-config.
cmake_minimum_required(VERSION 3.25)
project(PlainLibraries C CXX)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(source ${TOP}/source)

set(files blocksort bzlib compress crctable decompress huffman randtable)
list(TRANSFORM files REPLACE .+ ${source}/bzip2/\\0.c)
add_library(bz2 ${files})

file(GLOB files ${source}/re2/re2/*.cc)
add_library(re2 ${files} ${source}/re2/util/rune.cc ${source}/re2/util/strutil.cc)
target_include_directories(re2 PRIVATE ${source}/re2)

add_library(sqlite3 ${TOP}/make/sqlite3/sqlite3.c)
target_compile_definitions(sqlite3 PRIVATE SQLITE_OMIT_LOAD_EXTENSION)

add_library(xxhash ${source}/xxhash/xxhash.c)

install(TARGETS bz2 re2 sqlite3 xxhash)
install(FILES ${source}/bzip2/bzlib.h ${TOP}/make/sqlite3/sqlite3.h ${source}/xxhash/xxhash.h TYPE INCLUDE)
install(FILES ${source}/re2/re2/re2.h ${source}/re2/re2/set.h ${source}/re2/re2/stringpiece.h DESTINATION include/re2)
foreach(name re2 libxxhash)
    string(REGEX REPLACE ^lib "" library ${name})
    file(WRITE ${CMAKE_BINARY_DIR}/${name}.pc "Name: ${name}\nDescription: ${name}\nVersion: 0\n"
        "Cflags: -I${CMAKE_INSTALL_PREFIX}/include\nLibs: -L${CMAKE_INSTALL_PREFIX}/lib -l${library}\n")
    install(FILES ${CMAKE_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endforeach()
