# shellcheck shell=bash
# What the scripts of this folder share. Each runs from the repository's root.

# Installs Debian packages for the programs that are missing: `need program:package ...`
need() {
    local missing=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
    done
    if ((${#missing[@]})); then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
    fi
}

# Installs conda-forge packages once, and prints their folder: `conda_folder name package ...`
conda_folder() {
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/memrepo-ci/$1
    shift
    if [[ ! -e $folder/complete ]]; then
        rm -rf "$folder"
        micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@" >&2 || return
        touch "$folder/complete"
    fi
    echo "$folder"
}

# Puts a copy of the installed Rust on PATH that has the source of the standard library, which
# `cross` compiles. conda-forge has no built one for every target and version.
use_cross_toolchain() {
    local version folder
    version=$(rustc --version | cut -d ' ' -f 2)
    folder=$(conda_folder "rust-$version" "rust=$version" "rust-src=$version")
    export PATH=$folder/bin:$PATH RUSTC_BOOTSTRAP=1
}

# Cargo for another system: `cross target command argument ...`
cross() {
    cargo "$2" -Z build-std --locked --profile cross --target "$1" "${@:3}"
}
