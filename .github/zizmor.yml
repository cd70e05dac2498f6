rules:
  unpinned-uses:
    config:
      policies:
        # The examples are for copying, and a commit id in them would only go stale.
        actions/*: ref-pin
        github/*: ref-pin
        mamba-org/setup-micromamba: ref-pin
        OWNER/torchfix: ref-pin
