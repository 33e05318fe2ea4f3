# shellcheck shell=bash
# Sourced by scripts/test and .ci/run. Installs programs that are missing from PATH.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/plancause-tools"
PATH="$PATH:$tools/bin"

has() { command -v "$1" >/dev/null; }

# from_conda PROGRAM=PACKAGE...
from_conda() {
  local pair installer missing=()
  for pair in "$@"; do
    has "${pair%%=*}" || missing+=("${pair#*=}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Install these, or micromamba to fetch them: ${missing[*]}" >&2
    return 1
  }
  local verb=create
  [ ! -d "$tools/conda-meta" ] || verb=install
  "$installer" "$verb" --quiet --yes --prefix "$tools" --override-channels --channel conda-forge "${missing[@]}"
}

# from_debian PACKAGE
from_debian() {
  local sudo=()
  has apt-get || {
    echo "Install $1 and put it on PATH." >&2
    return 1
  }
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$1"
}
