"""`apply --interactive`."""

import pytest

from tests.cli.driving import read, torchfix, write
from tests.cli.programs import NEVER_CLEARED, NOTEBOOK, NOTEBOOK_FIXED, TWICE, TWICE_FIXED
from torchfix_cli.commands import interactive


def second(code):
    return code.partition("\n")[2].replace("compare", "contrast")


@pytest.mark.parametrize(
    ("keys", "made"),
    [
        ("y n y", [True, False, True]),
        ("n y n", [False, True, False]),
        ("a n", [True, True, False]),
        ("d y", [False, False, True]),
        ("y q", [True, False, False]),
        ("y", [True, False, False]),
        ("? x YES no no", [True, False, False]),
    ],
)
def test_answers(keys, made):
    write({"a.py": TWICE + second(TWICE), "b.py": TWICE})
    ran = torchfix("apply", "--interactive", stdin="\n".join(keys.split()) + "\n")
    one, two, three = (TWICE_FIXED if fixed else TWICE for fixed in made)
    assert (ran.status, read("a.py"), read("b.py")) == (0, one + second(two), three)
    assert "(1/3) Make this fix" in ran.out
    assert ("n - do not make this fix" in ran.out) == ("?" in keys)


def test_unsafe_fixes_are_offered_only_on_request():
    write({"a.py": NEVER_CLEARED})
    assert "Make this fix" not in torchfix("apply", "-i", stdin="y\n").out
    torchfix("apply", "-i", "--unsafe-fixes", stdin="y\n")
    assert "zero_grad" in read("a.py")


def test_a_notebook():
    write({"a.ipynb": NOTEBOOK})
    torchfix("apply", "-i", stdin="y\n")
    assert read("a.ipynb") == NOTEBOOK_FIXED


def test_a_dry_run_gives_a_patch_of_the_accepted_fixes():
    write({"a.py": TWICE, "b.py": TWICE})
    ran = torchfix("apply", "-i", "--dry-run", stdin="n\ny\n")
    assert ran.out.startswith("--- a/b.py\n")
    assert read("b.py") == TWICE


def test_an_edit_made_while_deciding_is_kept(monkeypatch):
    write({"a.py": TWICE})
    monkeypatch.setattr(interactive, "show_diff", lambda *_: write({"a.py": TWICE + "# new\n"}))
    assert torchfix("apply", "-i", stdin="y\n").refused("a.py", "changed on disk")
    assert read("a.py") == TWICE + "# new\n"
