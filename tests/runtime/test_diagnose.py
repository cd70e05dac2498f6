"""`diagnose` is given what the broken programs really print."""

import json
import re

import pytest

from tests.runtime.processes import run_program, run_torchfix
from tests.runtime.programs import BROKEN, CASES, name_of, prepare, settings_of
from torchfix_cli.config.selection import selectors
from torchfix_codemods.rules import all_rules

# An `AssertionError` is usually the program's own check of its numbers, about which torch has said nothing.
RAISED = re.compile(r"^(?:\[rank\d\]: )?(?!AssertionError)[\w.]+Error\b", re.MULTILINE)


def may_crash(case):
    settings = settings_of(case)
    codes = {code for selector in selectors(settings["select"].split(",")) for code in selector.codes}
    silent = all("differ" in pattern for pattern in settings.get("error", "").split("|"))
    declared = any(rule.errors for rule in all_rules() if rule.code in codes)
    return settings["expect"] in BROKEN and declared and not silent


@pytest.mark.parametrize("case", list(filter(may_crash, CASES)), ids=name_of)
def test_the_output_leads_to_the_repair(case, tmp_path):
    folder, settings = prepare(case, tmp_path), settings_of(case)
    ranks, log = settings.get("ranks", 1), tmp_path / "error.log"
    works, output = run_program(folder, ranks)
    assert not works
    log.write_text(output)

    def report_of(*arguments):
        return json.loads(run_torchfix(folder, *arguments, "--format", "json"))

    bugs = {found["code"] for found in report_of("check", "--select", settings["select"])["findings"]}
    report = report_of("diagnose", str(log), "--apply")
    if not RAISED.search(output) and not any(error["rules"] for error in report["errors"]):
        assert report["findings"] == []
        return
    assert report["findings"], (report["errors"], output)
    best = report["findings"][0]
    assert best["code"] in bugs, output
    if settings["expect"] == "reported":
        return
    assert best["applied"] == (best["fix"]["applicability"] == "safe")
    if settings["expect"] == "unsafe":
        run_torchfix(folder, "diagnose", str(log), "--apply", "--unsafe-fixes")

    works, output = run_program(folder, ranks)
    if not works:
        # Another rule's bug in the same program is no part of this error.
        assert len(bugs) > 1 and output != log.read_text(), output
        log.write_text(output)
        assert best["code"] not in [found["code"] for found in report_of("diagnose", str(log))["findings"]]
