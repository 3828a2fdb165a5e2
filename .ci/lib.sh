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

# Puts a Rust on PATH that can compile for macOS and Windows. The version is fixed, since
# conda-forge has those standard libraries for only some versions.
use_cross_toolchain() {
    local version=1.96.0 folder
    folder=$(conda_folder "rust-$version" {rust,rust-src}"=$version" \
        rust-std-{aarch64-apple-darwin,x86_64-pc-windows-msvc}"=$version")
    # Only `-Z build-std` needs RUSTC_BOOTSTRAP, but a change of it would rebuild every macro.
    export PATH=$folder/bin:$PATH RUSTC_BOOTSTRAP=1
}

# Runs clippy for another system. It never reads the C libraries, so `true` stands in for their
# compiler.
lint_for() {
    TARGET_CC=true TARGET_AR=$PWD/.ci/empty-archive \
        cargo clippy --locked --profile cross --target "$1" --all-targets -- -D warnings
}
