# Atlantis's server-side configuration, which a pull request cannot change. The Atlantis server
# needs plancause on its PATH, and PLANCAUSE_URL and PLANCAUSE_TOKEN in its environment.
repos:
  - id: github.com/acme/infra
    workflow: plancause

workflows:
  plancause:
    plan:
      steps:
        - init
        - plan
        - show
        - run: plancause upload "$SHOWFILE" --source "$PLANFILE"
    apply:
      steps:
        - show
        - run: plancause gate "$SHOWFILE" --source "$PLANFILE"
        - apply
