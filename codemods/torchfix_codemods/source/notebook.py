"""A Jupyter notebook's code cells, and edits to them that leave the rest of its JSON as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from torchfix_codemods.source import lines
from torchfix_codemods.source.encoding import Splice, splice_text
from torchfix_codemods.source.errors import Unreadable

# Outputs do not count as code, but they have to fit in memory.
MAX_NOTEBOOK_BYTES = 256 * 2**20
MAX_CELLS = 20_000

_SPACE = re.compile(r"[ \t\r\n]*")
_ESCAPED_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)
# Python refuses to convert a very long integer, and no number's value is needed.
_DECODER = json.JSONDecoder(parse_int=float)


@dataclass(frozen=True)
class Cell:
    """`number` counts all cells from 1. `start` is the cell's offset in the joined text."""

    number: int
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read_cells(document: str) -> list[Cell]:
    """The code cells, placed as if each were followed by one more line end."""
    try:
        notebook = _DECODER.decode(document)
    except json.JSONDecodeError as error:
        cause = "unresolved merge conflict" if document.startswith("<<<<<<<", error.pos) else error.msg
        raise Unreadable(f"line {error.lineno}: not a valid notebook: {cause}") from None
    except (RecursionError, MemoryError):
        raise Unreadable("not a valid notebook: nested too deeply, or too large") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise Unreadable("not a notebook of format 4: it has no list of cells")
    language = _lookup(notebook, "metadata", "kernelspec", "language") or _lookup(
        notebook, "metadata", "language_info", "name"
    )
    if isinstance(language, str) and "python" not in language.lower():
        raise Unreadable(f"the notebook's language is {language[:40]!r}, not Python")
    if len(notebook["cells"]) > MAX_CELLS:
        raise Unreadable(f"too large: more than {MAX_CELLS:,} cells")
    cells, start = [], 0
    for number, cell in enumerate(notebook["cells"], 1):
        if _lookup(cell, "cell_type") != "code":
            continue
        source = cell.get("source", "")
        parts = source if isinstance(source, list) else [source]
        if not all(isinstance(part, str) for part in parts):
            raise Unreadable(f"cell {number}: its source is not text")
        cells.append(Cell(number, start, "".join(parts)))
        start = cells[-1].end + 1
    return cells


def splice_cells(document: str, cells: Sequence[Cell], edits: Sequence[Splice]) -> list[Splice]:
    """Edits to the joined text, as edits to the JSON."""
    listed = _members(document, _skip(document, 0))["cells"][0]
    places = [start for _, start, _ in _children(document, listed)]
    result, placed = [], 0
    for cell in cells:
        own = [
            (start - cell.start, end - cell.start, new)
            for start, end, new in edits
            if cell.start <= start and end <= cell.end
        ]
        placed += len(own)
        if own and (source := _members(document, places[cell.number - 1]).get("source")):
            start, end = source
            result.append((start, end, _rewritten(document, start, end, cell.text, own)))
    if placed != len(edits):
        raise Unreadable("an edit crosses the border of a cell")
    return result


def _rewritten(document: str, start: int, end: int, text: str, edits: Sequence[Splice]) -> str:
    """A cell's `source`, with each character that stays spelled as it was."""
    is_list = document[start] == "["
    strings = [(a, b) for _, a, b in _children(document, start)] if is_list else [(start, end)]
    spelled = [unit for a, b in strings for unit in _ESCAPED_CHARACTER.findall(document, a + 1, b - 1)]
    ascii_only = document.isascii()
    for first, last, new in reversed(edits):
        spelled[first:last] = [json.dumps(character, ensure_ascii=ascii_only)[1:-1] for character in new]
    if not is_list:
        return '"' + "".join(spelled) + '"'
    items, done = [], 0
    for line in lines.split(splice_text(text, edits)):
        items.append('"' + "".join(spelled[done : done + len(line)]) + '"')
        done += len(line)
    if not strings or not items:
        return "[" + ", ".join(items) + "]"
    head, tail = document[start : strings[0][0]], document[strings[-1][1] : end]
    separator = document[strings[0][1] : strings[1][0]] if len(strings) > 1 else "," + head[1:]
    return head + separator.join(items) + tail


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _skip(document: str, position: int) -> int:
    found = _SPACE.match(document, position)
    return found.end() if found else position


def _members(document: str, position: int) -> dict[str, tuple[int, int]]:
    return {key: (start, end) for key, start, end in _children(document, position)}


def _children(document: str, position: int) -> Iterator[tuple[str, int, int]]:
    """The key and the range of each value in the valid object or array that opens at `position`."""
    is_object = document[position] == "{"
    while document[position] not in "]}":
        key, start = "", _skip(document, position + 1)
        if document[start] in "]}":
            return
        if is_object:
            key, position = _DECODER.raw_decode(document, start)
            start = _skip(document, _skip(document, position) + 1)
        _, end = _DECODER.raw_decode(document, start)
        yield key, start, end
        position = _skip(document, end)
