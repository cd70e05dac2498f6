from pathlib import Path

import pytest

from torchfix_codemods.source.file import Source
from torchfix_codemods.source.suppressions import Suppressions

RULE = ("TOR601", ["factory-device", "device"])


def hidden(code: str) -> bool:
    """Whether a finding on the last statement is suppressed."""
    source = Source(Path("a.py"), code.encode())
    node = source.parse().body[-1]
    return Suppressions(source).hides(node, *RULE)


@pytest.mark.parametrize(
    "code",
    [
        "f()  # noqa",
        "f()  #NOQA",
        "f()  # noqa because it is fine",
        "f()  # noqa: TOR601",
        "f()  # noqa:E501,TOR601",
        "f()  # noqa: E501 TOR601 - on purpose",
        "f()  # noqa: TOR60",
        "f()  # type: ignore  # noqa: TOR601",
        "f()  # torchfix: ignore",
        "f()  # torchfix: ignore[factory-device]",
        "f()  # torchfix:ignore[other, TOR601] on purpose",
        "f()  # torchfix: ignore[device]",
        "# torchfix: skip-file\n\nf()",
        "f(\n  a,  # noqa\n  b,\n)",
        "f(\r  a,\r)  # noqa\r",
        "f('''\n''')  # noqa",
        "for a in (\n  b,\n):  # noqa\n  c",
        "match a:  # noqa\n  case 1: b",
    ],
)
def test_suppressed(code):
    assert hidden(code)


@pytest.mark.parametrize(
    "code",
    [
        "f()  # noqa: E501",
        "f()  # noqa: E501 all is well on this device",
        "f()  # noqa: TOR6011",
        "f()  # noqa: TOR602",
        "f()  # noqable",
        "f()  # not a noqa",
        "f()  # torchfix: ignore[mask-dtype]",
        "f()  # torchfix: ignore[]",
        "f()  # torchfix: ignored",
        "f('# noqa')",
        "f('''\n# torchfix: skip-file\n''')",
        "f(f'{a:#x} # noqa')",
        "g()  # noqa\nf()",
        "g()  # noqa\rf()",
        "f()\n# noqa",
        "for a in b:\n  c  # noqa",
        "def f():\n  # noqa\n  c",
    ],
)
def test_not_suppressed(code):
    assert not hidden(code)


@pytest.mark.parametrize(
    ("edit", "forbidden"),
    [
        ((2, 2, "x\n"), False),
        ((12, 12, "x\n"), False),
        ((0, 2, ""), False),
        ((11, 13, ""), False),
        ((2, 2, "("), True),
        ((3, 3, ".to(d)"), True),
        ((2, 12, ""), True),
        ((0, 13, "z"), True),
    ],
)
def test_a_suppressed_line_is_not_rewritten_or_moved(edit, forbidden):
    source = Source(Path("a.py"), b"a\nb  # noqa\nc")
    source.parse()
    assert Suppressions(source).forbids(edit, *RULE) is forbidden
