# shellcheck shell=bash
# Functions that ./quickstart, .ci/run and the packaging scripts share.

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs those of the Debian packages that are missing. Where it cannot, it names them and lets the build try.
install_missing() {
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian. The build needs your system's equivalents of: ${missing[*]}"
    elif ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "There is no sudo. If the build fails, ask for: apt-get install ${missing[*]}"
    else
        say "Installing ${missing[*]}"
        # One unreachable source makes the update fail, though the others have what we need.
        as_root apt-get update -qq >&2 </dev/null || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
            >&2 </dev/null
    fi
}

# install_from_pypi FOLDER REQUIREMENT...: makes a virtual environment with them. Once it has them, it needs no network.
install_from_pypi() {
    local folder=$1
    if [[ ! -x $folder/bin/pip ]] || ! "$folder/bin/python3" -c '' 2>/dev/null; then
        python3 -m venv --clear "$folder" >&2 || return
    fi
    if grep -qsxF -- "${*:2}" "$folder/installed.txt"; then return 0; fi
    say "Installing ${*:2} into $folder"
    "$folder/bin/python3" -m pip install --quiet --disable-pip-version-check "${@:2}" >&2 </dev/null &&
        echo "${*:2}" >>"$folder/installed.txt"
}

# Unless a CUDA Toolkit 13 is installed, unpacks NVIDIA's CUPTI and headers from PyPI into FOLDER/{include,lib}.
fetch_cuda_headers() {
    local folder=$1 toolkit
    for toolkit in "$folder" ${CUDA_HOME:+"$CUDA_HOME"} ${CUDA_PATH:+"$CUDA_PATH"} /usr/local/cuda; do
        if grep -qsE 'define CUPTI_API_VERSION +13[0-9]{4}' "$toolkit"/{,extras/CUPTI/}include/cupti_version.h; then
            return 0
        fi
    done
    say "No CUDA Toolkit 13 was found: fetching CUPTI and the CUDA headers from PyPI"
    rm -rf "$folder" "$folder.part"
    python3 -m pip install --quiet --no-deps --only-binary :all: --root-user-action ignore --target "$folder.part" \
        nvidia-cuda-cupti==13.0.85 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-nvtx==13.0.85 \
        >&2 </dev/null &&
        mv "$folder.part/nvidia/cu13" "$folder" &&
        rm -rf "$folder.part"
}

# private_apt FOLDER TYPE SUITE ARGUMENT...: runs apt-get in FOLDER, with lists of its own from this machine's mirror of
# Debian. TYPE is "deb-src", or "deb [arch=...]". It needs no root, and leaves the machine's own lists alone.
private_apt() (
    mkdir -p "$1/lists/partial" && cd "$1" || return
    # shellcheck disable=SC2016 # These are apt's variables.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        awk -v suite="$(debian_suite)" '$2 == suite { print $1; exit }')
    [[ -n $mirror ]] || die "apt knows no mirror of Debian"
    echo "$2 $mirror $3 main" >sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$PWD/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD"
        -o Dir::Etc::Trusted=/usr/share/keyrings/debian-archive-keyring.gpg -o "APT::Sandbox::User=$(id -un)")
    # Lists go stale, as a mirror drops the files of replaced versions.
    "${apt[@]}" update --error-on=any && "${apt[@]}" "${@:4}"
) >&2 </dev/null

debian_suite() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# fetch_debian_sources FOLDER PACKAGE...: unpacks each source package, with Debian's patches, into FOLDER/NAME unless it
# is there. PACKAGE is NAME, for this machine's release of Debian, or NAME/SUITE. apt checks the signatures.
fetch_debian_sources() {
    local folder=$1 package name suite lists
    for package in "${@:2}"; do
        name=${package%/*}
        [[ ! -d $folder/$name ]] || continue
        if [[ $package == */* ]]; then suite=${package#*/}; else suite=$(debian_suite); fi
        lists=$folder/.apt-$suite
        say "Fetching Debian's source of $package"
        rm -rf "$folder/$name.part" "$lists/$name"_*
        private_apt "$lists" deb-src "$suite" source --download-only --only-source "$name" &&
            dpkg-source -q --no-check --no-copy --extract "$lists/$name"_*.dsc "$folder/$name.part" >&2 &&
            mv "$folder/$name.part" "$folder/$name" &&
            rm "$lists/$name"_* || return
    done
}
