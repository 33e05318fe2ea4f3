#!/usr/bin/env bash
# Puts the release that this copy of the Action belongs to on the PATH, unless plancause is there.
set -euo pipefail

if command -v plancause >/dev/null; then
  exit 0
fi

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
release="$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}/releases/download/v$version"
root=$(mktemp -d "$RUNNER_TEMP/plancause.XXXXXX")
mkdir "$root/bin"
cd "$root"

download() {
  curl --fail --silent --show-error --location --retry 3 --remote-name "$release/$1"
}

# The build without the server, or the whole one from a release that has no other.
for build in plancause-cli plancause; do
  archive="$build-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
  download "$archive" && download "$archive.sha256" && break
  archive=
done

if [[ -n $archive ]]; then
  if command -v sha256sum >/dev/null; then
    sha256sum --check "$archive.sha256"
  else
    shasum --algorithm 256 --check "$archive.sha256"
  fi
  tar -xzf "$archive" -C bin plancause
else
  echo "::notice::Release v$version has nothing for $RUNNER_OS on $RUNNER_ARCH, so it is built from source, which takes minutes."
  cargo install --locked --no-default-features --path "$GITHUB_ACTION_PATH" --root "$root"
fi
echo "$root/bin" >>"$GITHUB_PATH"
