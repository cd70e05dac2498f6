name: torchfix migration
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions: {contents: write, pull-requests: write}
concurrency: torchfix-migration-${{ github.ref }}
jobs:
  migrate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: OWNER/torchfix@main
        with:
          mode: pull-request
