name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Allow the namespaces in which tests mount a small disk
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast
      - name: Tell the release job that this system has passed
        if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v4
        with:
          name: passed-${{ matrix.os }}
          path: Cargo.toml
          overwrite: true

  oldest-rust:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install --profile minimal "$version"
          cargo "+$version" check --locked

  packages:
    if: github.ref_type == 'tag'
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-latest, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --requirement .ci/package-tools.txt
      - run: rustup target add "$TARGET"
      - run: bash .ci/package "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}-${{ matrix.target }}
          path: target/packages/*
          if-no-files-found: error
          overwrite: true

  # A platform whose build or tests have failed is left out, and the others are released all the same.
  release:
    needs: [test, packages]
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - name: Gather the packages of the systems whose tests have passed
        run: |
          shopt -s nullglob
          mkdir packages
          for mark in artifacts/passed-*; do
            for file in "artifacts/${mark#artifacts/passed-}"-*/*; do cp "$file" packages; done
          done
          compgen -G "packages/*.whl"
          node .ci/npm/pack.js packages
          (cd packages && sha256sum memrepo-* > SHA256SUMS)
      - name: Attach them to a draft of the tag's release
        run: |
          awk '/^## / { section++ } section == 1' docs/changelog.md > notes.md
          gh release view "$GITHUB_REF_NAME" > /dev/null ||
            gh release create "$GITHUB_REF_NAME" --verify-tag --draft --notes-file notes.md
          gh release upload --clobber "$GITHUB_REF_NAME" packages/*
