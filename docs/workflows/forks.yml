# Add this beside suggest.yml or commit.yml, on the default branch.
# Its token can write, so never check out or run the pull request's code here.
name: torchfix for forks
on: # zizmor: ignore[dangerous-triggers] torchfix reads the pull request only as data
  workflow_run:
    workflows: [torchfix]
    types: [completed]
permissions: {contents: read, pull-requests: write}
concurrency: torchfix-${{ github.event.workflow_run.head_repository.full_name }}-${{ github.event.workflow_run.head_branch }}
jobs:
  review:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: OWNER/torchfix@main
