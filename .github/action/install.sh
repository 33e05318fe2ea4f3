#!/usr/bin/env bash
# Puts the release that this copy of the Action belongs to on the PATH, unless plancause is there.
set -euo pipefail

if command -v plancause >/dev/null; then
  exit 0
fi

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
name="plancause-$RUNNER_OS-$RUNNER_ARCH"
release="$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}/releases/download/v$version"
root=$(mktemp -d "$RUNNER_TEMP/plancause.XXXXXX")
mkdir "$root/bin"
cd "$root"

download() {
  curl --fail --silent --show-error --location --retry 3 --remote-name "$release/$1"
}

if download "$name.tar.gz" && download "$name.tar.gz.sha256"; then
  if command -v sha256sum >/dev/null; then
    sha256sum --check "$name.tar.gz.sha256"
  else
    shasum --algorithm 256 --check "$name.tar.gz.sha256"
  fi
  tar -xzf "$name.tar.gz" -C bin plancause
else
  echo "::notice::Release v$version has no $name, so it is built from source, which takes minutes."
  cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root"
fi
echo "$root/bin" >>"$GITHUB_PATH"
