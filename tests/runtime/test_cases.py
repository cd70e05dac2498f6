"""A rewrite is proven by running the program on real PyTorch before and after it."""

import json
import re

import pytest

from tests.runtime.processes import run_program, run_torchfix
from tests.runtime.programs import BROKEN, CASES, name_of, prepare, settings_of


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_case(case, tmp_path):
    folder, settings = prepare(case, tmp_path), settings_of(case)
    expect, selection = settings["expect"], ("--select", settings["select"], ".")

    def findings():
        return json.loads(run_torchfix(folder, "check", "--format", "json", *selection))["findings"]

    def rewrites(*flags):
        before = {path: path.read_bytes() for path in folder.rglob("*.py")}
        run_torchfix(folder, "apply", *flags, *selection)
        return any(path.read_bytes() != data for path, data in before.items())

    def rewrites_and_works(*flags):
        if not rewrites(*flags):
            return False
        works, output = run_program(folder, settings.get("ranks", 1))
        assert works, f"after apply {' '.join(flags)}:\n{output}"
        assert not rewrites(*flags), "a second run changed it again"
        return True

    works, output = run_program(folder, settings.get("ranks", 1))
    assert works == (expect not in BROKEN), output
    assert works or re.search(settings["error"], output), output

    found = findings()
    if not settings.get("may_report"):
        assert bool(found) == (expect != "clean"), found

    by_default = rewrites_and_works()
    assert by_default == (expect == "fixed") or expect in ("reported", "preserved")
    with_unsafe = rewrites_and_works("--unsafe-fixes")
    assert with_unsafe or expect != "unsafe"
    if expect in ("fixed", "unsafe"):
        assert len(findings()) < len(found)
    if expect == "clean":
        rewrites_and_works("--aggressive")
