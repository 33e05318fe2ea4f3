# Forks and Dependabot get no OIDC token. This leaves the redacted plan as an artifact, which the
# server fetches when the run ends. The Action does the same by itself whenever it has to.
name: Plan

on: pull_request

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: hashicorp/setup-terraform@v3
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan
      # Without a url this installs plancause and writes the job summary.
      - uses: OWNER/plancause@v0.1.0
      - run: plancause upload tfplan --out redacted
      # Anybody who can read the repository can download this. Never put tfplan itself in it.
      - uses: actions/upload-artifact@v4
        with:
          name: plancause
          path: redacted
          retention-days: 7
