"""Rule selection and `[tool.torchfix]`."""

import pytest

from tests.cli.driving import codes, read, reported, repository, torchfix, write
from tests.cli.programs import NEVER_CLEARED, TWICE, WIPED

BOTH = ["TOR501", "TOR701"]


@pytest.fixture(autouse=True)
def bugs(project):
    write({"a.py": TWICE, "sub/b.py": WIPED})


def configure(lines, folder="."):
    write({"pyproject.toml": f"[tool.torchfix]\n{lines}\n"}, folder)


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("", "--select ddp", ["TOR501"]),
        ("", "--select tor5,TOR701", BOTH),
        ("", "--select ddp-buffer-broadcast --select optimizer", BOTH),
        ("", "--ignore TOR7", ["TOR501"]),
        ("", "--select TOR501 --ignore ALL", ["TOR501"]),
        ("", "--select TOR501 --ignore TOR501", []),
        ('select = ["ddp"]', "", ["TOR501"]),
        ('select = ["ddp"]', "--extend-select TOR701", BOTH),
        ('select = ["ddp"]', "--isolated", BOTH),
        ('ignore = ["ddp"]', "--select ddp", ["TOR501"]),
        ('ignore = ["ddp"]', "--ignore optimizer", []),
        ('target-torch = "2.12"', "", ["TOR701"]),
        ('target-torch = "2.12"', "--target-torch 2.5.1+cu121", BOTH),
        ('per-file-ignores = { "sub/*" = ["optimizer"], "a.py" = ["TOR701"] }', "", ["TOR501"]),
        ('per-file-ignores = { "!sub/**" = ["ALL"] }', "", ["TOR701"]),
        ('exclude = ["sub"]', "", ["TOR501"]),
        ('exclude = ["sub"]', "--exclude a.py", ["TOR701"]),
        ('exclude = ["sub"]', "--extend-exclude a.py", []),
        ('exclude = ["sub"]', "sub", ["TOR701"]),
        ('exclude = ["sub"]', "sub/b.py", ["TOR701"]),
        ('exclude = ["sub"]', "sub/b.py --force-exclude", []),
        ('exclude = ["sub"]\nforce-exclude = true', "sub a.py", ["TOR501"]),
        ("", "--exclude ./sub/", ["TOR501"]),
        ("", "--exclude b.*,a.py", []),
        ('select = ["ddp"]', "--config select=['optimizer']", ["TOR701"]),
    ],
)
def test_options_and_keys(table, options, expected):
    configure(table)
    assert codes(*options.split()) == expected


def test_the_nearest_table_applies_however_the_file_is_named(monkeypatch):
    configure('ignore = ["optimizer"]')
    configure('ignore = ["ddp"]', "sub")
    repository({"sub/c.py": TWICE})
    assert reported() == ["a.py", "sub/b.py"]
    monkeypatch.chdir("sub")
    assert reported("../a.py", "b.py", "c.py") == ["../a.py", "b.py"]


def test_a_nested_table_does_not_undo_an_exclude():
    configure('exclude = ["sub"]')
    configure("", "sub")
    assert reported() == ["a.py"]


def test_a_named_configuration_file():
    configure('select = ["ddp"]')
    write({"ci.toml": 'select = ["optimizer"]\n'})
    assert codes("--config", "ci.toml") == ["TOR701"]
    assert torchfix("check", "--config", "absent.toml").refused("absent.toml")


def test_a_switch_can_be_turned_off_again():
    configure("unsafe-fixes = true")
    write({"c.py": NEVER_CLEARED})
    torchfix("apply", "--no-unsafe-fixes")
    assert read("c.py") == NEVER_CLEARED
    torchfix("apply")
    assert "zero_grad" in read("c.py")


def test_the_format_key():
    configure('format = "json"')
    assert len(torchfix("check").json["findings"]) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_saved_on_windows(encoding):
    write({"pyproject.toml": '# café\r\n[tool.torchfix]\r\nselect = ["ddp"]\r\n'.encode(encoding)})
    assert codes() == ["TOR501"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('selct = ["ddp"]', "did you mean 'select'"),
        ("unsafe_fixes = true", "did you mean 'unsafe-fixes'"),
        ('select = ["TOR5O1"]', "unknown rule 'TOR5O1'"),
        ("select = 5", "list of strings"),
        ("target-torch = 2.10", "in quotes"),
        ('aggressive = "no"', "true or false"),
        ('per-file-ignores = ["a.py"]', "table"),
        ('exclude = ["!"]', "exclude"),
        ("select = [", "invalid TOML"),
    ],
)
def test_a_bad_table_stops_the_run(table, words):
    configure(table)
    ran = torchfix("apply")
    assert ran.refused("pyproject.toml", words), ran.err
    assert read("a.py") == TWICE


def test_a_broken_pyproject_that_is_not_ours_is_only_mentioned():
    write({"sub/pyproject.toml": 'name = {{ name }}\ndependencies = ["torch"]\n'})
    ran = torchfix("check", "--format", "concise")
    assert ran.status == 1
    assert ran.err.startswith("note: sub/pyproject.toml: not read for its torch version")
