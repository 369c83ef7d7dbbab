# A tag such as v0.1.0 builds every package and attaches it to a draft release. Nothing goes to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: win32-x64, runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - name: Keep symbolic links and line ends on Windows
        run: git config --global core.symlinks true && git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: 2_28
          args: --out wheels
      - name: Make the archive from the wheel's binary
        run: python packaging/archive.py wheels/*.whl ${{ matrix.platform }} dist && cp wheels/*.whl dist
      - name: Install the wheel and compact a log
        run: |
          python -m pip install wheels/*.whl
          python -c 'import squelch_hermes'
          { seq -f 'compiling module %g' 900; echo 'error: no layout'; seq -f 'linking module %g' 900; } > build.log
          squelch reduce build.log --exit-code 2 > result.txt
          grep -F '[squelch' result.txt
          grep -F 'error: no layout' result.txt
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  gather:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/download-artifact@v5
        with:
          pattern: built-*
          path: ${{ runner.temp }}/dist
          merge-multiple: true
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Pack the crates and the source distribution
        run: |
          cargo package --workspace --locked
          cp target/package/*.crate "$RUNNER_TEMP/dist"
          pipx run maturin sdist --out "$RUNNER_TEMP/dist"
      - name: Pack the npm package around every platform's binary
        working-directory: ${{ runner.temp }}/dist
        run: |
          SQUELCH_NPM_BINARIES="$PWD/binaries" npm pack "$GITHUB_WORKSPACE/packaging/npm"
          rm -r binaries
          npx --yes --package ./squelch-hermes-*.tgz squelch --version
          sha256sum -- * > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: ${{ runner.temp }}/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [test, gather]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - name: Check that the tag names the version
        run: ls "squelch-${GITHUB_REF_NAME#v}.crate"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
