import re
from urllib.parse import unquote

import pytest

from tests.bot.programs import MIXED
from tests.cli.driving import read, repository, torchfix
from tests.cli.programs import BROKEN, CLEAN, NEVER_CLEARED, NOTEBOOK, TWICE
from torchfix_cli.output import sarif


def run_of(*arguments):
    (run,) = torchfix("check", "--format", "sarif", *arguments).json["runs"]
    return run


def place(result):
    physical = result["locations"][0]["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]


@pytest.mark.parametrize("folder", [".", "src"])
def test_paths_are_from_the_top_of_the_repository_and_escaped(monkeypatch, folder):
    repository({"src/a,b: 5%.py": TWICE})
    monkeypatch.chdir(folder)
    ran = torchfix("check", "--format", "github")
    (line,) = ran.out.splitlines()
    assert ran.status == 1 and line.startswith("::error title=torchfix TOR501 (ddp-buffer-broadcast),")
    assert "file=src/a%2Cb%3A 5%25.py,line=5,endLine=5,col=15,endColumn=45::src/a,b: 5%25.py:5:15: " in line
    assert "%0AFix: " in line
    region = {"startLine": 5, "startColumn": 15, "endLine": 5, "endColumn": 45}
    assert place(run_of()["results"][0]) == ("src/a%2Cb%3A%205%25.py", region)


def test_a_file_name_cannot_start_a_command():
    repository({"a\n::stop-commands::x\r.py": TWICE})
    assert re.fullmatch(r"::error [^:\r\n]*::[^\r\n]*\n", torchfix("check", "--format", "github").out)


def test_a_notebook_finding_names_its_cell():
    repository({"a.ipynb": NOTEBOOK})
    assert "file=a.ipynb,line=1::a.ipynb:cell 3:2:" in torchfix("check", "--format", "github").out
    (result,) = run_of()["results"]
    assert place(result) == ("a.ipynb", {"startLine": 1}) and "fixes" not in result
    assert result["message"]["text"].startswith("Cell 3, line 2: ")


def test_the_fixes_in_sarif_are_those_of_apply():
    files = {
        **MIXED,
        "é.py": TWICE.replace("wrapped", "𠀀").replace("\n", "\r\n"),
        "unsafe.py": NEVER_CLEARED,
    }
    repository(files)
    run, edits = run_of(), {name: [] for name in files}
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        for fix in result.get("fixes", []):
            (change,) = fix["artifactChanges"]
            edits[unquote(change["artifactLocation"]["uri"])] += change["replacements"]
    torchfix("apply")
    for name, text in files.items():
        starts = [0, 0, *(match.end() for match in re.finditer("\n", text))]
        for edit in sorted(edits[name], key=lambda edit: list(edit["deletedRegion"].values()), reverse=True):
            at = edit["deletedRegion"]
            start, end = (starts[at[f"{side}Line"]] + at[f"{side}Column"] - 1 for side in ("start", "end"))
            text = text[:start] + edit["insertedContent"]["text"] + text[end:]
        assert text == read(name)


def test_sarif_says_what_was_not_checked_or_left_out(monkeypatch):
    repository({**MIXED, "broken.py": BROKEN, "clean.py": CLEAN})
    monkeypatch.setattr(sarif, "_MAX_RESULTS", 2)
    run = run_of()
    (invocation,) = run["invocations"]
    broken, cut = (notice["message"]["text"] for notice in invocation["toolExecutionNotifications"])
    assert broken.startswith("broken.py: ") and cut.startswith("3 findings left out")
    assert len(run["results"]) == 2 and not invocation["executionSuccessful"]
    assert run_of("clean.py")["results"] == []
