name: torchfix
on: pull_request
permissions: {contents: write, pull-requests: write}
concurrency: torchfix-${{ github.ref }}
jobs:
  fix:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: OWNER/torchfix@main
        id: torchfix
        with:
          mode: commit
          fail-on: wrong-result
      # Forks cannot be pushed to; their authors can download the fixes.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.torchfix.outputs.patch && steps.torchfix.outputs.fixed == '0' }}
        with:
          name: torchfix-patch
          path: ${{ steps.torchfix.outputs.patch }}
