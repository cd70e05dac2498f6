"""What must hold for any input to our parsers. Hypothesis and atheris both call these.

For a long run, with atheris installed: `python -m tests.fuzz.targets TARGET -max_total_time=60`.
"""

import ast
import json
import sys
import tokenize
import warnings
from contextlib import suppress
from io import StringIO
from pathlib import Path

from torchfix_codemods.source import lines, magics
from torchfix_codemods.source.file import Source, Unreadable
from torchfix_codemods.source.lowering import lower
from torchfix_codemods.source.suppressions import Suppressions

PYTHON = [
    *("a", "é", "1", " ", "    ", "\t", "\f", "\n", "\n", "\r\n", "\r", "\\\n", "\\", "#", "# c", "\u2028"),
    *"()[]{}'\":;,=*.@",
    *(
        "'''",
        '"""',
        "f'",
        'f"',
        'rf"',
        't"',
        "f'''",
        "{a}",
        "{{",
        "}}",
        "\\N{",
        "!r",
        "**",
        "g(a)",
        "if a:",
        "pass",
    ),
    *(
        "def f",
        "class C",
        "type X",
        "[T]",
        "(): pass",
        " = a",
        "try: a\nexcept ",
        "A, B",
        "lazy ",
        "import a",
    ),
    *(" for a in b", 'f"{d["k"]}"', 'f"{\na}"'),
]
MAGICS = [*PYTHON, "%", "%%", "!", "?", "%time ", "%%time", "%%bash", "!ls", "!= ", "a = ", "pip install"]
COMMENTS = [
    "#",
    " ",
    ":",
    ",",
    "[",
    "]",
    "-",
    "noqa",
    "NOQA",
    "torchfix",
    "ignore",
    "skip-file",
    "TOR601",
    "E501",
]
BYTES = [
    b"# coding: ",
    b"latin-1",
    b"cp932",
    b"utf-7",
    b"idna",
    b"hex",
    b"iso2022_jp",
    b"\xef\xbb\xbf",
    b"\xff",
]
BYTES += [b"\x87\x90", b"\x1b$B", b"\x1b(B", b"\0", b"\n", b"\r", b"#", b"'", b"a"]


def is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(lines.NEWLINE.sub("\n", text))
    except (SyntaxError, ValueError):
        return False
    return True


def reading(data: bytes, name: str = "a.py") -> None:
    """A file is refused with a reason, or each name is found where it is written."""
    try:
        source = Source(Path(name), data)
        tree = source.parse()
    except Unreadable as error:
        assert str(error)
        return
    with suppress(Unreadable):
        assert source.splice([]) == data
    pending = [tree]
    while pending:
        node = pending.pop()
        cell, line, column, _, _ = source.locate(node)
        if isinstance(node, ast.Name) and node.id != "_" and source.segment(node).isascii():
            assert source.segment(node) == node.id
            assert source.lines(cell)[line - 1][column - 1 :].startswith(node.id)
        if not isinstance(node, ast.JoinedStr):
            pending += ast.iter_child_nodes(node)


def lexing(text: str) -> None:
    """In valid code, our lexer finds the comments that Python's does, outside f-strings."""
    if is_python(text) and not text.startswith("\ufeff") and "coding" not in text:
        source, theirs, depth = Source(Path("a.py"), text.encode()), [], 0
        # `tokenize` refuses a little that the parser accepts.
        with suppress(tokenize.TokenError, SyntaxError), warnings.catch_warnings(action="ignore"):
            for token in tokenize.generate_tokens(StringIO(text, newline=None).readline):
                kind = tokenize.tok_name[token.type]
                depth += kind.endswith("STRING_START") - kind.endswith("STRING_END")
                theirs += [token.string] if kind == "COMMENT" and not depth else []
            assert [text[start:end] for start, end in source.comments] == theirs


def lowering(text: str) -> None:
    code, opaque = lower(text)
    assert (len(code), len(lines.starts(code))) == (len(text), len(lines.starts(text)))
    assert all(0 <= start <= end <= len(text) for start, end in opaque)
    reading(text.encode())


def masking(cell: str) -> None:
    with suppress(Unreadable):
        masked = magics.mask(cell)
        assert lines.starts(masked.plain) == lines.starts(cell)
        assert len(masked.code) == len(cell)
        assert masked.plain == cell or not is_python(cell)
    # Whatever one cell holds, the next is read.
    cells = [{"cell_type": "code", "source": text} for text in (cell, "last")]
    data = json.dumps({"cells": cells}).encode()
    source = Source(Path("a.ipynb"), data)
    assert source.locate(source.parse().body[-1]) == (2, 1, 1, 1, 5)
    reading(data, "a.ipynb")


def notebook_splicing(data: bytes, position: int = 1, length: int = 1, new: str = 'é"\n') -> None:
    """An edit changes that cell's source as asked, and nothing else in the document."""
    try:
        source = Source(Path("a.ipynb"), data)
    except Unreadable:
        return
    if not source.text or not (cell := source.cell_at(position % len(source.text))).text:
        return
    start = position % len(source.text)
    end = min(start + length, cell.end)
    result = json.loads(source.splice([(start, end, new)]).decode("utf-8-sig"), parse_constant=str)
    expected = json.loads(data.decode("utf-8-sig"), parse_constant=str)
    written = "".join(result["cells"][cell.number - 1].pop("source"))
    wanted = source.text[cell.start : start] + new + source.text[end : cell.end]
    # An edit may bring two lone surrogates together, which JSON then reads as one character.
    assert written.encode("utf-16", "surrogatepass") == wanted.encode("utf-16", "surrogatepass")
    del expected["cells"][cell.number - 1]["source"]
    assert result == expected


def suppressing(words: str) -> None:
    """Only a comment suppresses, only on its line, and only if it holds a directive."""
    words = lines.NEWLINE.sub(" ", words).replace("\0", "")
    source = Source(Path("a.py"), f"\n\nf({'#' + words!r})\ng()  #{words}\n".encode())
    in_string, in_comment = (
        Suppressions(source).hides(node, "TOR601", ["a"]) for node in source.parse().body
    )
    folded = words.casefold().replace("\u0131", "i")
    assert not in_string or "skip-f" in folded
    assert not in_comment or "noqa" in folded or "torchf" in folded


if __name__ == "__main__":
    import atheris

    target = globals()[sys.argv.pop(1)]
    takes_bytes = target in (reading, notebook_splicing)
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("torchfix_codemods.source") else ():
            for function in vars(value).values() if isinstance(value, type) else [value]:
                if getattr(function, "__module__", None) == name and hasattr(function, "__code__"):
                    atheris.instrument_func(function)
    words = COMMENTS if target is suppressing else MAGICS

    def spelled(data: bytes) -> str:
        """Half of all byte values stand for a piece of syntax."""
        return "".join(chr(byte) if byte < 128 else words[byte % len(words)] for byte in data)

    atheris.Setup(sys.argv, target if takes_bytes else lambda data: target(spelled(data)))
    atheris.Fuzz()
