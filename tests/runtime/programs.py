"""The programs under `cases/<topic>/<name>/`.

`before/main.py` exits 0 only when the program behaves correctly. The files in `support/<topic>/` are
copied beside it. `case.toml` holds:

    expect = "fixed"      broken; plain `apply` repairs it
             "unsafe"     broken; only `apply --unsafe-fixes` changes it, and repairs it
             "reported"   broken; it is reported, and any rewrite repairs it
             "preserved"  works; it is reported, and still works after any rewrite
             "clean"      works; no finding (unless `may_report = true`) and no change, and it still
                          works after `--aggressive`
    select = "TOR50"      the rules under test
    error = "regex"       what the broken program prints
    ranks = 2             processes, started as torchrun starts them
    needs = ["ray"]       modules beyond torch
    torch = "<2.12"       the versions on which the case holds
    why = "..."           what the case shows

The `expect` labels are model-labelled; the tests check each against the program's real behaviour.
"""

import importlib.metadata
import importlib.util
import shutil
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

HERE = Path(__file__).parent
CASES = sorted(path.parent for path in HERE.glob("cases/*/*/case.toml"))
BROKEN = ("fixed", "unsafe", "reported")


def name_of(case):
    return f"{case.parent.name}/{case.name}"


def settings_of(case):
    return tomllib.loads((case / "case.toml").read_text())


def prepare(case, scratch):
    """Copy the program to a folder of its own, or skip the test if it cannot run here."""
    settings = settings_of(case)
    for module in ("torch", *settings.get("needs", ())):
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"needs {module}")
    installed = Version(importlib.metadata.version("torch")).base_version
    if installed not in SpecifierSet(settings.get("torch", "")):
        pytest.skip(f"needs torch{settings['torch']}")
    folder = scratch / "program"
    for source in (HERE / "support" / case.parent.name, case / "before"):
        if source.exists():
            shutil.copytree(source, folder, dirs_exist_ok=True)
    return folder
