"""Syntax of Python 3.12 to 3.15 is read by any supported Python."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from torchfix_codemods.source.file import Source, Unreadable

NEWER = [
    'x = f"{d["key"]}"',
    "x = f'{'\\n'.join(names)} é'",
    'x = f"{a  # why\n}"',
    'x = (f"{\na}" "b")',
    'x = f"{f"{f"{1}"}":>{d["w"]}}"',
    'x = rf"\\N{d["k"]}"',
    'x = t"{a} and {b!r:>4}"',
    "type Pair = tuple[int, int]",
    "type Pair[T] = tuple[T, T]",
    "type Pair[\n    T,  # é\n] = tuple[T, T]",
    "def first[T: (int, str), *Ts, **P](x: T) -> T: ...",
    "async def first[\n    T,\n](x: T): ...",
    "class Box[T = int]: ...",
    "class Box[T](Base, metaclass=Meta): ...",
    "try: a\nexcept KeyError, OSError: b",
    "try: a\nexcept* KeyError, errors.Bad,: b",
    "lazy import torch",
    "lazy from torch import nn",
    "x = [*row for row in rows]",
    "x = {**row for row in rows}",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("code", NEWER)
def test_code_after_newer_syntax_keeps_its_place(code, newline):
    data = f"{code}\nlast = 'é', here\n".replace("\n", newline).encode()
    source = Source(Path("new.py"), data)
    here = source.parse().body[-1].value.elts[1]
    assert source.locate(here)[1:3] == (here.lineno, 13) == (code.count("\n") + 2, 13)
    assert source.splice([(*source.span(here), "there")]) == data.replace(b"here", b"there")
    assert source.compile_errors() == {}


def test_code_on_the_same_line_keeps_its_place():
    source = Source(Path("new.py"), 'f(t"{"é"\n}é", here)\n'.encode())
    assert source.segment(source.parse().body[0].value.args[1]) == "here"


def test_a_generic_class_keeps_its_bases_and_a_lazy_import_its_names():
    tree = Source(Path("new.py"), b"lazy from torch import nn\nclass Net[T](nn.Module): ...\n").parse()
    assert ast.unparse(tree.body[0]) == "from torch import nn"
    assert ast.unparse(tree.body[1].bases[0]) == "nn.Module"


@pytest.mark.parametrize(
    "code",
    ['x = f"{a b}"', 'x = f"{d["k"]"', "def f[1](): ...", "class A[]: ...", "type X[T]", "def f[T]: ..."],
)
def test_mistakes_are_still_syntax_errors(code):
    with pytest.raises(Unreadable, match="line 1"):
        Source(Path("new.py"), code.encode()).parse()


def test_the_error_named_is_the_real_one():
    with pytest.raises(Unreadable, match="line 2"):
        Source(Path("new.py"), b"type A = int\nb = = 1\n").parse()


def test_ordinary_files_do_not_load_libcst():
    program = (
        "import sys, pathlib; from torchfix_codemods.engine.run import run; "
        "from torchfix_codemods.rules import all_rules; all_rules(); "
        "from torchfix_codemods.source.file import Source; Source(pathlib.Path('a.py'), b'f(1)').parse(); "
        "print('libcst' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
