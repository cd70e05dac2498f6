import os

import pytest

GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.invalid
    useConfigOnly = true
[init]
    defaultBranch = main
[protocol "file"]
    allow = always
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty working directory, in a home folder whose only setting is a git identity."""
    home = tmp_path.resolve()
    for name in list(os.environ):
        if name.startswith("GIT_") or name in (
            "FORCE_COLOR",
            "NO_COLOR",
            "XDG_CONFIG_HOME",
            "TORCHFIX_DEBUG",
        ):
            monkeypatch.delenv(name)
    (home / ".gitconfig").write_text(GIT_CONFIG)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TERM", "xterm")
    (home / "project").mkdir()
    monkeypatch.chdir(home / "project")
    return home / "project"
