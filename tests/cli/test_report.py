"""`apply --report`."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.cli.driving import read, repository, torchfix, write
from tests.cli.programs import BROKEN, NEVER_CLEARED, TWICE
from torchfix_cli.output.markdown import code_block, code_span, sentence

MARKUP = ["<img src=x>", "[a](b)", "**a** _b_ ~~c~~", "`", "a``b`", "\\`<b>`", "a\n# b", "&lt;", "@team #12"]


def tags(markdown):
    return set(re.findall(r"<(\w+)", MarkdownIt().enable("strikethrough").render(markdown)))


def test_it_says_what_was_fixed_left_and_skipped(monkeypatch):
    repository({"src/a.py": TWICE, "src/b.py": NEVER_CLEARED, "src/c.py": BROKEN})
    monkeypatch.chdir("src")
    torchfix("apply", "--report", "report.md")
    sections = dict(section.split("\n", 1) for section in read("report.md").split("\n## ")[1:])
    assert "TOR501" in sections["Fixed"]
    assert "`src/a.py:5`" in sections["Fixed"]
    assert "`src/b.py:" in sections["Unsafe fixes not made"]
    assert "`src/c.py`: " in sections["Skipped"]


def test_a_dry_run_writes_only_the_report():
    write({"a.py": TWICE, "report.md": "old"})
    torchfix("apply", "--dry-run", "--report", "report.md")
    assert "Would fix 1 problem" in read("report.md")
    assert read("a.py") == TWICE


def test_a_long_report_still_fits_a_pull_request():
    write({f"{'long' * 50}{number}.py": TWICE for number in range(220)})
    torchfix("apply", "--dry-run", "--quiet", "--report", "report.md")
    assert len(read("report.md")) <= 65_536
    assert re.search(r"- and \d+ more", read("report.md"))


def test_file_names_stay_text():
    write({f"{name}.py": TWICE for name in MARKUP})
    torchfix("apply", "--report", "report.md")
    assert tags(read("report.md")) <= {"h1", "h2", "h3", "p", "ul", "li", "code", "pre"}
    assert read("report.md").count("\n#") == 2


@pytest.mark.parametrize("text", [*MARKUP, "```\n<b>"])
def test_code_and_messages_stay_text(text):
    assert tags(code_span(text)) == {"p", "code"}
    assert tags(code_block(text.split("\n"))) == {"pre", "code"}
    assert tags(sentence(f"{text} and `x[i]` {text}")) <= {"p", "code"}


def test_messages_mention_nobody():
    assert not re.search(r"@team|#12|://", sentence("@team #12 https://example.invalid"))
