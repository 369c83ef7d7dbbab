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

  slow-tests:
    strategy:
      fail-fast: false
      matrix:
        run:
          - tests/packages/run
          - tests/hosts/install && tests/live/install slow && tests/live/run -m slow
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
      - name: Let bubblewrap make namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.run }}

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, libc: musllinux_1_2 }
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
          manylinux: ${{ matrix.libc || '2_28' }}
          args: --out wheels
      - name: Make the archive from the wheel's binary
        run: python packaging/archive.py wheels/*.whl ${{ matrix.platform }} dist && cp wheels/*.whl dist
      - name: Install into a scratch home, run a chain, and run doctor
        run: python packaging/smoke.py dist/binaries/${{ matrix.platform }}/squelch*
      - name: Install the wheel
        if: ${{ !matrix.libc }}
        run: python -m pip install wheels/*.whl && python -c 'import squelch_hermes' && squelch --version
      - uses: actions/upload-artifact@v6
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
      - uses: actions/download-artifact@v7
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
          npm install --prefix "$RUNNER_TEMP/npm" ./squelch-hermes-*.tgz
          "$RUNNER_TEMP/npm/node_modules/.bin/squelch" --version
          sha256sum -- * > SHA256SUMS
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: ${{ runner.temp }}/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [test, slow-tests, gather]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - name: Check that every package has the tag's version
        run: |
          for package in *; do
            case $package in
              SHA256SUMS | *-"${GITHUB_REF_NAME#v}"[-.]*) ;;
              *) echo "$package is not of $GITHUB_REF_NAME" && exit 1 ;;
            esac
          done
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
