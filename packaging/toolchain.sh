# shellcheck shell=bash
# The compiler and the libraries for programs that run on any Linux with glibc 2.28. Debian's binaries need a newer one,
# so none of them may be linked: all is conda-forge's, or is compiled here from Debian's source packages.
# shellcheck disable=SC2154 # Source this after bundling.sh and choose_architecture, which set those.

glibc=2.28
tools=(cli11=2.3 cpp-expected=1.1 nlohmann_json "sysroot_linux-${arch/x86_64/64}=$glibc")
packages=(liblzma-devel zlib zstd bzip2 libiconv)
sources=(libarchive) # conda-forge's needs OpenSSL and libxml2.
build=$root/build-headless$suffix
toolchain=$build/toolchain
compiled=$build/compiled
# These versions need neither Abseil (RE2) nor ICU (SQLite), either of which would double the size.
if [[ $arch == x86_64 ]]; then
    # Later SQLites also lack a soname.
    tools+=(gxx_linux-64=12 elfutils=0.192 fmt=9.1 re2=2022.06 simdjson=3.10 libsqlite=3.48 pugixml xxhash "${packages[@]}")
    packages=()
    libraries=$toolchain
else
    tools+=(gxx_impl_linux-aarch64=14)
    packages+=(libsqlite=3.52.0 libstdcxx)
    sources+=(elfutils fmtlib pugixml re2 simdjson xxhash)
    libraries=$build/libraries
fi
triple=$arch-conda-linux-gnu
binutils=$toolchain/bin/$triple-
sysroot=$toolchain/$triple/sysroot
link_flags=-Wl,-rpath-link,$libraries/lib:$compiled/lib
cmake_options=(-G Ninja --log-level=NOTICE "-DCMAKE_CXX_COMPILER=${binutils}g++" "-DCMAKE_PREFIX_PATH=$compiled;$libraries;$toolchain")
emulator=()
if [[ $arch != "$(uname -m)" ]]; then
    emulator=("qemu-$arch" -L "$sysroot")
    cmake_options+=(-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$arch" -DCMAKE_IGNORE_PREFIX_PATH='/;/usr;/usr/local'
        "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-$arch;-L;$sysroot")
fi
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# conda_environment FOLDER [OPTION...] PACKAGE...: makes it, unless it has been made with these arguments.
conda_environment() {
    local conda
    if grep -qsxF -- "${*:2}" "$1/installed.txt"; then return 0; fi
    conda=$(conda_program) || die "this needs micromamba, mamba or conda"
    rm -rf "$1"
    "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
    echo "${*:2}" >"$1/installed.txt"
}

# compile_with_cmake SOURCE OPTION...: installs a static library into $compiled.
compile_with_cmake() {
    cmake -S "$1" -B "$1/out" "${cmake_options[@]}" --no-warn-unused-cli -Wno-dev "-DCMAKE_C_COMPILER=${binutils}gcc" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG -ffunction-sections -w' \
        -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF "-DCMAKE_EXE_LINKER_FLAGS=$link_flags" \
        "-DCMAKE_INSTALL_PREFIX=$compiled" -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
    cmake --build "$1/out" --parallel "$jobs" --target "${target:-install}"
}

# Compiles one of Debian's source packages, in its folder.
compile_source() {
    case $1 in
    libarchive)
        target=archive_static compile_with_cmake . \
            -DENABLE_{OPENSSL,LIBB2,LZ4,LIBXML2,EXPAT,PCREPOSIX,ACL,XATTR,TAR,CPIO,CAT,TEST,WERROR}=OFF
        install -D -m 644 -t "$compiled/lib" out/libarchive/libarchive.a
        install -D -m 644 -t "$compiled/include" libarchive/archive{,_entry}.h
        ;;
    elfutils) # It stays a shared library, so that users can replace it, as its licence asks.
        ./configure --host "$triple" --prefix "$compiled" --disable-{debuginfod,libdebuginfod,nls,demangler,dependency-tracking} \
            --with-{bzlib,lzma,zstd} CC="${binutils}gcc" AR="${binutils}ar" RANLIB="${binutils}ranlib" \
            READELF="${binutils}readelf" CFLAGS='-O2 -w' CPPFLAGS="-I$libraries/include" LDFLAGS="-L$libraries/lib $link_flags"
        make --jobs "$jobs" install SUBDIRS='config lib libelf libcpu backends libebl libdwelf libdwfl libdw'
        ;;
    re2) # Debian leaves out its generated tables.
        install_missing unicode-data
        make --jobs "$jobs" static-install REBUILD_TABLES=1 prefix="$compiled" CXX="${binutils}g++" AR="${binutils}ar" CXXFLAGS=-O2
        ;;
    fmtlib) compile_with_cmake . -DFMT_{DOC,TEST}=OFF ;;
    xxhash) compile_with_cmake cmake_unofficial -DXXHASH_BUILD_XXHSUM=OFF ;;
    *) compile_with_cmake . ;;
    esac
}

# compile_sources PACKAGE...: those that are not yet in $compiled.
compile_sources() {
    local name log
    for name in "$@"; do
        [[ ! -e $compiled/$name.done ]] || continue
        fetch_debian_sources "$build/sources" "$name"
        log=$build/sources/$name.log
        say "Compiling $name for $arch, with its output in $log"
        (cd "$build/sources/$name" && compile_source "$name") &>"$log"
        touch "$compiled/$name.done"
    done
}

# Gets all that the build needs and lacks.
prepare_toolchain() {
    local recipe="${tools[*]} ${packages[*]} ${sources[*]}"
    install_missing cmake ninja-build make m4 pkgconf dpkg-dev python3-pip libprotozero-dev ${emulator:+qemu-user}
    [[ $(cat "$build/packages" 2>/dev/null) == "$recipe" ]] || rm -rf "$build"
    conda_environment "$toolchain" "${tools[@]}"
    ((${#packages[@]} == 0)) || conda_environment "$libraries" --platform "linux-$arch" "${packages[@]}"
    echo "$recipe" >"$build/packages"
    export PKG_CONFIG_LIBDIR=$compiled/lib/pkgconfig:$libraries/lib/pkgconfig
    compile_sources "${sources[@]}"
    cp -rp /usr/include/protozero "$compiled/include" # Only headers, and without Debian's C library beside them.
    fetch_cuda_headers "$build/cuda"
}

# configure_headless OPTION...: configures $build.
configure_headless() {
    # GCC 12.4 finds false overflows in fmt. The bundle's own iconv works where glibc's modules are not installed.
    # The program has its own C++ runtime, as only our code needs a newer one than RHEL 8 has.
    cmake -S "$root" -B "$build" "${cmake_options[@]}" -DIconv_IS_BUILT_IN=OFF \
        -DCMAKE_CXX_FLAGS='-Wno-array-bounds -Wno-stringop-overflow' \
        -DCMAKE_EXE_LINKER_FLAGS="-static-libstdc++ -pthread -Wl,--exclude-libs,libstdc++.a,--gc-sections $link_flags" \
        -DLIBARCHIVE_NEEDS="$(printf "%s;" "$libraries"/lib/lib{bz2,lzma,iconv}.so)" \
        -DKERNELTRAIL_GUI=OFF -DKERNELTRAIL_REQUIRE_ALL=ON "$@"
}
