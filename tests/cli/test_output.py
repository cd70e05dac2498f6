"""Patches are exact, and the terminal shows code as it is written."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.cli.driving import git, read, torchfix, write
from tests.cli.programs import NEVER_CLEARED, NOTEBOOK, TWICE, TWICE_FIXED, WIPED
from torchfix_cli.output import progress
from torchfix_cli.output.matching import hunks

AWKWARD = {
    "crlf.py": TWICE.replace("\n", "\r\n"),
    "cr.py": TWICE.replace("\n", "\r"),
    "no final newline.py": TWICE.rstrip(),
    "bom.py": "\ufeff" + TWICE,
    "latin.py": ("# coding: latin-1\n" + TWICE + "# café\n").encode("latin-1"),
    "separators.py": TWICE + "\f\n# a\u2028b \x1b[31m\n",
    "模型 é.py": WIPED,
    'quote"back\\slash\ttab.py': TWICE,
    "book.ipynb": NOTEBOOK,
}
TERMINAL_COMMANDS = [["check"], ["apply", "--dry-run", "--unsafe-fixes"]]


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "-p1", "--binary"]])
def test_the_patch_makes_the_same_bytes_as_apply(tool, monkeypatch):
    if not shutil.which(tool[0]):
        pytest.skip(f"needs {tool[0]}")
    git("init")
    write(AWKWARD, "patched")
    write(AWKWARD, "applied")
    torchfix("apply", "applied")
    monkeypatch.chdir("patched")
    ran = torchfix("apply", "--dry-run")
    assert f"Would fix {len(AWKWARD)} problems" in ran.err
    subprocess.run(tool, input=ran.stdout, check=True, capture_output=True)
    for name in AWKWARD:
        assert Path(name).read_bytes() == Path("../applied", name).read_bytes(), name


def test_a_patch_for_files_elsewhere_says_where_it_applies():
    write({"../other/a.py": TWICE})
    ran = torchfix("apply", "--dry-run", "../other")
    assert "relative to ../other" in ran.err
    git("-C", "../other", "apply", stdin=ran.stdout)
    assert read("../other/a.py") == TWICE_FIXED


LINES = st.lists(st.sampled_from("abcdefghijkl"), max_size=30)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(LINES, LINES)
def test_hunks_turn_the_old_lines_into_the_new(old, new):
    rebuilt = list(old)
    for tag, i, end_i, j, end_j in reversed([opcode for hunk in hunks(old, new) for opcode in hunk]):
        if tag == "equal":
            assert old[i:end_i] == new[j:end_j]
        else:
            rebuilt[i:end_i] = new[j:end_j]
    assert rebuilt == new


def test_many_changes_among_repeated_lines_stay_separate():
    old = ["x", *"abcdefgh"] * 3000
    assert len(hunks(old, ["y" if line == "x" else line for line in old])) == 3000


def test_a_swap_is_shown_as_a_move_of_the_reported_line():
    write({"a.py": WIPED})
    assert re.findall(r"│ ([-+]) +(.*)", torchfix("apply", "--dry-run", columns=80).out) == [
        ("-", "optimizer.zero_grad()"),
        ("+", "optimizer.zero_grad()"),
    ]


def test_a_frame_points_at_the_code():
    write({"a.py": TWICE.replace("    ", "\t").replace("wrapped", "模型")})
    lines = torchfix("check").out.splitlines()
    index = next(index for index, line in enumerate(lines) if "模型 = " in line)
    assert cell_len(lines[index].partition("Distributed")[0]) == lines[index + 1].index("^")
    assert lines[index + 1].count("^") == len("DistributedDataParallel(model)")


def test_a_change_is_shown_under_its_reason_with_its_words_marked():
    write({"a.py": TWICE})
    ran = torchfix("apply", "--dry-run", columns=120)
    assert re.match(r"(?s)a\.py:5:15: TOR501.*Fix: .*│ - +wrapped.*│ \+ +wrapped.*Would fix 1", ran.out)
    assert re.search(rb"\x1b\[1;7;32m, broadcast_buffers=False\x1b", ran.stdout)


@pytest.mark.parametrize("command", TERMINAL_COMMANDS)
def test_code_is_neither_markup_nor_control_characters(command):
    write({"[red]\x1b.py": TWICE.replace("(model)\n", "(model)  # x[i] [/x] t[:100:2] \x1b[2J \u202e\n")})
    out = torchfix(*command, columns=160).out
    assert r"# x[i] [/x] t[:100:2] \x1b[2J \u202e" in out
    assert r"[red]\x1b.py" in out
    assert not set(out) & set("\x1b\u202e")


@pytest.mark.parametrize("command", TERMINAL_COMMANDS)
@pytest.mark.parametrize("columns", [60, 80, 160])
def test_long_lines_fold_and_lose_nothing(command, columns):
    long = TWICE.replace("(model)\n", f"(model)  # {'模' * 150}\n")
    write({"a.py": long, "b.py": WIPED, "c.py": NEVER_CLEARED})
    out = torchfix(*command, columns=columns).out
    assert max(map(cell_len, out.splitlines())) <= columns
    assert out.count("模") in (150, 300)


def test_progress_is_drawn_on_a_terminal_and_then_erased(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_DELAY_S", 0)
    with progress.progress(2) as advance:
        advance(None)
    assert re.fullmatch(r"\rChecking .* 1 of 2 files\r +\r", terminal.getvalue())


def test_a_name_that_is_not_utf_8():
    name = os.fsdecode(b"caf\xe9.py")
    try:
        write({name: TWICE})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert torchfix("check").status == 1
    assert b'"a/caf\\351.py"' in torchfix("apply", "--dry-run", "--report", "report.md").stdout
