# shellcheck shell=bash
# What the package for Windows and its tests share.

# shellcheck source=packaging/bundling.sh
source "$(dirname "${BASH_SOURCE[0]}")/../bundling.sh"
build=$root/build-windows/kerneltrail

# build_for_windows TARGET...
build_for_windows() {
    "$root/packaging/windows/libraries"
    install_missing wine wine64
    cmake -S "$root" -B "$build" -G Ninja --log-level=NOTICE --toolchain "$root/packaging/windows/toolchain.cmake" \
        -DKERNELTRAIL_GUI=ON -DKERNELTRAIL_REQUIRE_ALL=ON -DCMAKE_CROSSCOMPILING_EMULATOR=wine
    cmake --build "$build" --parallel "$(nproc)" --target "$@"
}

# A Windows of its own, which asks for no download.
export WINEPREFIX=$root/build-windows/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
