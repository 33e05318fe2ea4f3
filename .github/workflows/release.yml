name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # Static, so that they run in any image.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --release --locked --target "$TARGET"
          cargo +stable build --profile cli --no-default-features --locked --target "$TARGET"
      - name: Pack both under the names that the Action asks for
        run: |
          pack() {
            test "$("target/$TARGET/$1/plancause" --version)" = "plancause ${GITHUB_REF_NAME#v}"
            archive="$2-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
            tar -czf "$archive" LICENSE -C "target/$TARGET/$1" plancause
            shasum --algorithm 256 "$archive" >"$archive.sha256"
          }
          pack release plancause
          pack cli plancause-cli
      - name: Hold the download of every pipeline job under 10 MB
        run: test "$(wc -c <"plancause-cli-$RUNNER_OS-$RUNNER_ARCH.tar.gz")" -lt 10000000
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: plancause-*.tar.gz*
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes plancause-*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
