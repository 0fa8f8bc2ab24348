# shellcheck shell=bash
# What the tests for Arm share. They use the build of `packaging/headless aarch64`, and so test what is shipped.

# shellcheck source=packaging/bundling.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/bundling.sh"
choose_architecture aarch64
# shellcheck source=packaging/toolchain.sh
source "$root/packaging/toolchain.sh"

# It signs return addresses, with an algorithm that is quicker to emulate than Arm's own.
# shellcheck disable=SC2034 # The scripts that source this file use it.
processor=max,sve=off,pauth-impdef=on

# unpack_debian FOLDER SUITE ARGUMENT...: unpacks the packages for Arm that apt-get fetches with these arguments.
unpack_debian() {
    local package
    if grep -qsxF -- "${*:2}" "$1.txt"; then return 0; fi
    say "Unpacking Debian's packages for Arm into $1"
    rm -rf "$1" && mkdir -p "$1"
    private_apt "$stage/apt" 'deb [arch=arm64]' "$2" -oAPT::Architecture{,s}=arm64 --download-only --no-install-recommends "${@:3}"
    find "$stage/apt" -name '*.deb' | while read -r package; do dpkg-deb --extract "$package" "$1" && rm "$package"; done
    echo "${*:2}" >"$1.txt"
}

# build_tests TARGET...
build_tests() {
    prepare_toolchain
    compile_sources googletest
    unpack_debian "$build/benchmark" "$(debian_suite)" download libbenchmark{-dev,1debian} # CMake must find it.
    configure_headless -DKERNELTRAIL_TESTS=ON "-Dbenchmark_DIR=$build/benchmark/usr/lib/$arch-linux-gnu/cmake/benchmark"
    cmake --build "$build" --parallel "$jobs" --target "$@"
}
