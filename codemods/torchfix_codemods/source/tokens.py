"""A lexer that tells code from strings and comments.

`tokenize` will not do: it knows only the running Python's f-strings, and raises on what a notebook
may hold. This one accepts any text, in linear time.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_STRING_START = r"(?P<string>(?:(?<!\w)(?P<prefix>[rRbBuUfFtT]{1,2}))?(?P<quote>'''|\"\"\"|'|\"))"
_COMMENT = r"(?P<comment>#[^\r\n]*)"
_LITERAL = re.compile(rf"{_COMMENT}|{_STRING_START}")
_TOKEN = re.compile(
    rf"{_COMMENT}|{_STRING_START}|(?P<word>\w+)|(?P<open>[(\[{{])|(?P<close>[)\]}}])"
    r"|(?P<newline>\r\n?|\n)|(?P<continuation>\\(?:\r\n?|\n))|(?P<operator>\*\*|[^ \t\f])"
)
_STRING_REST = {
    **{q: re.compile(rf"(?:[^{q}\\\r\n]++|\\(?:\r\n|.)?)*+{q}?", re.DOTALL) for q in "'\""},
    **{q * 3: re.compile(rf"(?:[^{q}\\]++|\\.?|{q}(?!{q}{q}))*+(?:{q * 3})?", re.DOTALL) for q in "'\""},
}
_TEMPLATE_STOP = re.compile(r"\\N\{[\w -]*+\}|\\(?:\r\n|[^{}])?|[{}'\"\r\n]")
_TEMPLATE_PREFIXES = frozenset({"f", "fr", "rf", "t", "tr", "rt"})
_MAX_NESTING = 150


class Token(NamedTuple):
    """`kind` is comment, string, word, open, close, newline, continuation or operator."""

    kind: str
    start: int
    end: int


def tokens(text: str, position: int = 0) -> Iterator[Token]:
    return _scan(_TOKEN, text, position, 0)


def literals(text: str) -> Iterator[Token]:
    """Only the strings and comments. An f-string is one token, with all that it holds."""
    return _scan(_LITERAL, text, 0, 0)


def logical_line_end(text: str, position: int) -> int:
    """The offset of the line end that closes the statement, or the header, starting at `position`."""
    depth = 0
    for kind, start, _ in tokens(text, position):
        depth += (kind == "open") - (kind == "close")
        if kind == "newline" and depth <= 0:
            return start
    return len(text)


def _scan(pattern: re.Pattern[str], text: str, position: int, nesting: int) -> Iterator[Token]:
    while found := pattern.search(text, position):
        position = found.end()
        if quote := found["quote"]:
            prefix = (found["prefix"] or "").lower()
            if prefix in _TEMPLATE_PREFIXES:
                position = _template_end(text, position, quote, "r" in prefix, nesting)
            elif rest := _STRING_REST[quote].match(text, position):
                position = rest.end()
        yield Token(found.lastgroup or "", found.start(), position)


def _template_end(text: str, position: int, quote: str, raw: bool, nesting: int, spec: bool = False) -> int:
    """The end of an f-string's text, or of the format `spec` of one of its fields."""
    if nesting > _MAX_NESTING:
        return len(text)
    while found := _TEMPLATE_STOP.search(text, position):
        stop, position = found[0], found.end()
        if raw and stop.startswith("\\N"):
            position = found.start() + 2
        elif stop == "{" and not spec and text.startswith("{", position):
            position += 1
        elif stop == "{":
            position = _field_end(text, position, quote, raw, nesting + 1)
        elif stop == "}" and spec:
            return position
        elif text.startswith(quote, found.start()):
            return found.start() + (0 if spec else len(quote))
        elif stop in "\r\n" and len(quote) == 1 and not spec:
            return found.start()
    return len(text)


def _field_end(text: str, position: int, quote: str, raw: bool, nesting: int) -> int:
    depth = 0
    for kind, start, end in _scan(_TOKEN, text, position, nesting):
        depth += (kind == "open") - (kind == "close")
        if depth < 0:
            return end
        if depth == 0 and text[start] == ":":
            return _template_end(text, end, quote, raw, nesting, spec=True)
    return len(text)
