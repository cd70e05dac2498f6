"""The analysis and the rewrites behind the `torchfix` command. Nothing here is a public API."""
