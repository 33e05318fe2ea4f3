#!/bin/sh
# Plans every unit below this folder and uploads each as a workspace.
set -eu

plans=$(mktemp -d)
trap 'rm -r "$plans"' EXIT

# A unit that fails leaves no file, so name them all. The check then misses its plan.
units=$(terragrunt find)
expected=$(echo "$units" | sed "s|^|$(git rev-parse --show-prefix)|")

status=0
terragrunt run --all --non-interactive --out-dir "$plans" --json-out-dir "$plans" -- plan || status=$?
plancause upload "$plans" --expect "$expected" "$@"
exit "$status"
