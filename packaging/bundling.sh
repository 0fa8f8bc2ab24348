# shellcheck shell=bash
# What the package scripts share. Each fills the folder $stage, and leaves its result in dist/.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=packaging/common.sh
source "$root/packaging/common.sh"

version=$(sed -n 's/^project(KernelTrail VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
mkdir -p "$root/dist"

# choose_architecture [ARCH]: sets $arch, by default to this machine's, and the $suffix of its bundle and build folder.
# shellcheck disable=SC2034 # The scripts that source this file use $suffix.
choose_architecture() {
    arch=${1:-$(uname -m)}
    case $arch in
    x86_64) suffix= ;;
    aarch64) suffix=-aarch64 ;;
    *) die "the architecture must be x86_64 or aarch64, not $arch" ;;
    esac
}

# install_build BUILD PREFIX
install_build() {
    cmake --install "$1" --prefix "$2" --strip >/dev/null
    [[ -f $2/lib/kerneltrail/libkerneltrail-collector.so ]] || die "this build has no collector, so it cannot record"
}

# Prints the libraries that the given binaries load, but for the C library's own.
libraries_of() {
    local listing
    listing=$(ldd "$@")
    if grep 'not found' <<<"$listing" >&2; then die "a library is missing"; fi
    awk '$2 == "=>" { print $3 }' <<<"$listing" | sort -u |
        grep -vE '/(ld-[^/]*|lib(c|m|dl|rt|pthread|resolv))\.so[^/]*$'
}

# Puts the headless bundle under PREFIX, for `record --host` to send to other machines. Arm's goes along if it has
# been made.
carry_headless_bundle() {
    local name=kerneltrail-headless-$version.tar.gz arm=$root/dist/kerneltrail-headless-$version-aarch64.tar.gz
    [[ ! -f $arm ]] || install -D -m 644 -t "$1/share/kerneltrail" "$arm"
    if [[ -n ${KERNELTRAIL_BUNDLE:-} ]]; then
        install -D -m 644 "$KERNELTRAIL_BUNDLE" "$1/share/kerneltrail/$name"
    elif conda_program >/dev/null; then
        "$root/packaging/headless"
        install -D -m 644 "$root/dist/$name" "$1/share/kerneltrail/$name"
    else
        say "Without conda there is no headless bundle: remote machines will need a C library as new as this one's"
    fi
}

conda_program() {
    type -P micromamba || type -P mamba || type -P conda
}

# copy_copyrights FOLDER PACKAGE...: copies the copyright files of Debian's packages, and lists their sources.
copy_copyrights() {
    local package
    for package in "${@:2}"; do
        cp "/usr/share/doc/$package/copyright" "$1/$package.txt"
        dpkg-query --show --showformat='${Package}: Debian source ${source:Package} ${source:Version}\n' "$package"
    done >>"$1/SOURCES.txt"
}

# copy_debian_licences FOLDER PACKAGE...: their copyright files, with those of the libraries that are compiled in.
copy_debian_licences() {
    local folder=$1
    mkdir -p "$folder"
    copy_copyrights "$@" libarchive-dev libcli11-dev libexpected-dev libprotozero-dev nlohmann-json3-dev
    cp -rL /usr/share/common-licenses "$folder"
    cp "$root/packaging/licences.txt" "$folder/README.txt"
}

# pack NAME EXTENSION: makes dist/NAME.EXTENSION of $stage/NAME.
pack() {
    tar --create --auto-compress --sort=name --owner=0 --group=0 -f "$stage/$1.$2" -C "$stage" "$1"
    deliver "$stage/$1.$2"
}

# unpack_bundle SCRIPT ARCHIVE [--reuse|"" [ARGUMENT...]]: unpacks dist/ARCHIVE into $stage/bundle. Unless it is reused,
# SCRIPT makes it with those arguments.
unpack_bundle() {
    [[ ${3:-} == --reuse && -f $root/dist/$2 ]] || "$root/packaging/$1" "${@:4}"
    mkdir "$stage/bundle"
    tar --extract --strip-components 1 -f "$root/dist/$2" -C "$stage/bundle"
    # pip installs the Python package and its runner in its own way.
    rm -r "$stage/bundle/share/kerneltrail/python" "$stage/bundle/bin/kerneltrail-python"
}

# make_wheel PROJECT PLATFORM: makes a wheel of a pyproject.toml's folder and $stage/bundle, and prints its path.
make_wheel() {
    local tools=$root/build-wheel-tools
    install_from_pypi "$tools" scikit-build-core wheel auditwheel
    "$tools/bin/pip" wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation --wheel-dir "$stage" \
        --config-settings "cmake.source-dir=$root/packaging/prebuilt" --config-settings "build-dir=$stage/build" \
        --config-settings "cmake.define.BUNDLE=$stage/bundle" "$1" >&2
    echo "$stage/$("$tools/bin/wheel" tags --remove --platform-tag "$2" "$stage"/*.whl)"
}

# deliver FILE: moves a finished package into dist/.
deliver() {
    mv "$1" "$root/dist"
    say "Made $root/dist/${1##*/} ($(du -h "$root/dist/${1##*/}" | cut -f1))"
}
