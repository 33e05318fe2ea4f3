#!/bin/sh
# Uploads tfplan with no plancause on the runner, so the server redacts it instead.
# Needs PLANCAUSE_URL, PLANCAUSE_TOKEN, REPOSITORY, COMMIT, PULL_REQUEST and WORKSPACE.
set -eu

terraform show -json tfplan >plan.json
curl --silent --show-error --fail-with-body --retry 5 \
  --header "Authorization: Bearer $PLANCAUSE_TOKEN" \
  --url-query "repo=$REPOSITORY" --url-query "sha=$COMMIT" \
  --url-query "pr=$PULL_REQUEST" --url-query "workspace=$WORKSPACE" \
  --form plan=@plan.json --form source=@tfplan \
  "$PLANCAUSE_URL/api/v1/plans"
