"""One file's code as text, with the way back to its bytes."""

import ast
from collections.abc import Iterable
from pathlib import Path

MAX_CODE_BYTES = 2 * 2**20


class Unreadable(Exception):
    """A file cannot be analysed. The message gives the cause, and the line where there is one."""


class Source:
    """`text` keeps the file's line ends. A notebook's text is its code cells, joined as one module."""

    def __init__(self, path: Path, data: bytes, max_bytes: int = MAX_CODE_BYTES) -> None:
        self.path = path
        self.data = data
        self.text = data.decode()

    def parse(self) -> ast.Module:
        try:
            return ast.parse(self.text)
        except SyntaxError as error:
            raise Unreadable(f"line {error.lineno}: {error.msg}") from None

    def span(self, node: ast.AST) -> tuple[int, int]:
        """The node's offsets in `text`."""
        raise NotImplementedError

    def segment(self, node: ast.AST) -> str:
        """The node's code as it is written."""
        return ast.get_source_segment(self.text, node) or ""

    def lines(self, cell: int = 0) -> list[str]:
        """The lines that a `Location` in this cell counts, without their ends."""
        raise NotImplementedError

    def splice(self, edits: Iterable[tuple[int, int, str]]) -> bytes:
        """The file's bytes with these ranges of `text` replaced, and no other byte changed."""
        raise NotImplementedError
