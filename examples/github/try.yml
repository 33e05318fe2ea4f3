# No server: the review goes to the job summary.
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
      - uses: OWNER/plancause@v0.1.0
