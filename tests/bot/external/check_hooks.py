"""The pre-commit hooks, installed and run by pre-commit."""

import subprocess

from tests.cli.driving import read, repository
from tests.cli.programs import NOTEBOOK, NOTEBOOK_FIXED, TWICE, TWICE_FIXED


def test_one_hook_reports_and_the_other_fixes(release):
    config = '[tool.torchfix]\nexclude = ["old"]\n'
    repository({"a.py": TWICE, "b.ipynb": NOTEBOOK, "old/a.py": TWICE, "pyproject.toml": config})

    def failure(hook):
        done = subprocess.run(["pre-commit", "try-repo", release, hook, "--all-files"], capture_output=True)
        assert done.returncode == 1
        return done.stdout.decode()

    checked = failure("torchfix-check")
    assert "a.py:5:15" in checked and "b.ipynb:cell 3" in checked and "old/a.py:" not in checked
    assert read("a.py") == TWICE
    assert "files were modified" in failure("torchfix-apply")
    assert (read("a.py"), read("b.ipynb"), read("old/a.py")) == (TWICE_FIXED, NOTEBOOK_FIXED, TWICE)
