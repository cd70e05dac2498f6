"""The settings that docs/from-meta-torchfix.md recommends do what it says."""

import re
from pathlib import Path

from torchfix_cli.commands.bare import default_codes

GUIDE = (Path(__file__).parents[2] / "docs/from-meta-torchfix.md").read_text()


def test_the_ignore_list_and_metas_codes_divide_the_defaults():
    def matching(pattern):
        prefixes = tuple(re.search(pattern, GUIDE)[1].split(","))
        return {code for code in default_codes() if code.startswith(prefixes)}

    ours, metas = matching(r"extend-ignore = (\S+)"), matching(r"--select (TOR\S+)")
    assert ours == default_codes() - metas
