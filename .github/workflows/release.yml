# On a tag such as v0.2.0: tests rigcast on the three systems, and drafts a release with its wheels and archives.
# This workflow has passed actionlint, and has never been run.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  system:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: windows-x86_64, runner: windows-2022 }
          - { name: macos-arm64, runner: macos-14 }
          - { name: linux-x86_64, runner: ubuntu-22.04 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo test --workspace --locked
      - run: packaging/build.sh wheel archive
        env:
          SYSTEM: ${{ matrix.name }}
      - name: Install the wheel, and build the samples with it
        run: |
          python -m pip install target/packages/rigcast-*.whl
          rigcast init "$RUNNER_TEMP/demo" --sample
          rigcast -C "$RUNNER_TEMP/demo" review
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: target/packages/*
          if-no-files-found: error

  portable:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.95.0 --profile minimal --target wasm32-unknown-unknown && rustup default 1.95.0
      - run: packaging/build.sh crates blender npm
      - uses: actions/upload-artifact@v4
        with:
          name: portable
          path: target/packages/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [system, portable]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: packages
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" packages/* --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
