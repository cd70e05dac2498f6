"""The pull request bot: what it reads from GitHub Actions, and what it posts and pushes."""
