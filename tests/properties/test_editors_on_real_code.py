import importlib.util
import random
from pathlib import Path

import pytest

from tests.properties.editor_trials import try_editors


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("module", ["bisect", "fnmatch", "glob", "json.scanner", "sched"])
def test_each_editor_makes_the_expected_tree_and_keeps_the_comments(module, newline):
    path = Path(importlib.util.find_spec(module).origin)
    data = path.read_bytes().replace(b"\n", newline)
    assert try_editors(path, data, random.Random(module.encode() + newline)).total() >= 8
