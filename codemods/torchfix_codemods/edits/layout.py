"""Adding and removing an item of a comma-separated list, in the layout that the list already has.

Everything here works on the text of one expression, and offsets are within that text.
"""

import re
from typing import Any, NamedTuple

from torchfix_codemods.findings import Declined
from torchfix_codemods.source import lines
from torchfix_codemods.source.encoding import Splice
from torchfix_codemods.source.tokens import literals

_REST_OF_LINE = re.compile(r"[ \t\f]*+(#[^\r\n]*+)?(?=[\r\n])")


class Item(NamedTuple):
    """`end` is before the item's comma and `stop` after it; without a comma they are equal."""

    start: int
    end: int
    stop: int
    bare_generator: bool = False


class Listing(NamedTuple):
    """`opening` and `closing` are the inner edges of the brackets."""

    text: str
    opening: int
    items: list[Item]
    closing: int


def read(text: str) -> Listing:
    """Split a call or a bracketed display. `ast` does not say which parentheses are an item's own."""
    import libcst

    # Only lengths are taken from LibCST, so spare it the characters that it does not give back.
    plain = text.replace("\\\r\n", " \\\n").replace("\r\n", " \n").replace("\r", "\n").replace("\f", " ")
    code = libcst.Module([]).code_for_node
    try:
        node: Any = libcst.parse_expression(f"({plain})")
        if isinstance(node, libcst.Call):
            opening = len(code(node.func) + code(node.whitespace_after_func)) + 1
            padding, parts = node.whitespace_before_args, node.args
        else:
            bracket = getattr(node, "lbracket", None) or getattr(node, "lbrace", None) or node.lpar[-1]
            opening, padding, parts = 1, bracket.whitespace_after, node.elements
        items, position = [], opening + len(code(padding))
        for part in parts:
            whole = code(part)
            if not plain.startswith(whole, position):
                raise ValueError("the code does not survive a round trip")
            trailing = code(part.whitespace_after_arg) if isinstance(part, libcst.Arg) else ""
            end = stop = position + len(whole) - len(trailing)
            if isinstance(part.comma, libcst.Comma):
                end, stop = end - len(code(part.comma)), stop - len(code(part.comma.whitespace_after))
            bare = isinstance(part.value, libcst.GeneratorExp) and not part.value.lpar
            items.append(Item(position, end, stop, bare))
            position += len(whole)
    except Exception as error:  # Besides its own errors, it raises TypeError and RecursionError.
        raise Declined(f"LibCST cannot read this expression ({type(error).__name__})") from error
    return Listing(text, opening, items, len(text) - 1)


def inserted(listing: Listing, index: int, code: str, newline: str) -> list[Splice]:
    """Make `code` the item at `index`."""
    text, items = listing.text, listing.items
    if not items:
        if (indent := _indent(text, listing.closing)) is None:
            return [(listing.closing, listing.closing, code)]
        start = listing.closing - len(indent)
        return [(start, start, indent + ("\t" if "\t" in indent else "    ") + code + newline)]
    if index < len(items):
        following = items[index]
        if not _one_per_line(listing) or (indent := _indent(text, following.start)) is None:
            return [(following.start, following.start, f"{code}, ")]
        # Comment lines above the following item stay with it.
        rest = _REST_OF_LINE.match(text, items[index - 1].stop if index else listing.opening)
        if rest is None:
            return [(following.start, following.start, f"{code},{newline}{indent}")]
        return [(rest.end(), rest.end(), f"{newline}{indent}{code},")]
    last = items[-1]
    if last.bare_generator:
        return [(last.start, last.start, "("), (last.end, last.end, f"), {code}")]
    if not _one_per_line(listing):
        return [(last.end, last.end, f", {code}")]
    line = f"{newline}{_indent(text, last.start)}{code}"
    rest = _REST_OF_LINE.match(text, last.stop)
    if rest and last.stop > last.end:
        return [(rest.end(), rest.end(), f"{line},")]
    if rest and rest.end() > last.end:
        return [(last.end, last.end, ","), (rest.end(), rest.end(), line)]
    return [(last.end, last.end, f",{line}")]


def removed(listing: Listing, index: int) -> list[Splice]:
    """Remove the item at `index`. Comments beside it stay."""
    text, items = listing.text, listing.items
    item, is_last = items[index], index == len(items) - 1
    if _has_comment(text[item.start : item.stop]):
        raise Declined("there is a comment inside what would be removed")
    if len(items) == 1 and not _has_comment(text[listing.opening : listing.closing]):
        return [(listing.opening, listing.closing, "")]
    previous = items[index - 1] if index else None
    if is_last and previous and not _has_comment(text[previous.end : lines.end_of(text, item.stop)]):
        return [(previous.end, item.end, "")]
    indent, rest = _indent(text, item.start), _REST_OF_LINE.match(text, item.stop)
    if rest and indent is not None:
        if rest[1]:
            return [(item.start, rest.start(1), "")]
        return [(item.start - len(indent), lines.after(text, rest.end()), "")]
    if previous and indent is None and (rest or is_last):
        start, end = (previous.end, item.end) if item.stop == item.end else (previous.stop, item.stop)
        if not _has_comment(text[start:end]):
            return [(start, end, "")]
    if not is_last and not _has_comment(text[item.stop : items[index + 1].start]):
        return [(item.start, items[index + 1].start, "")]
    return [(item.start, item.stop, "")]


def _indent(text: str, offset: int) -> str | None:
    """The blanks before this offset, if it is the first thing on its line."""
    start = lines.start_of(text, offset)
    return text[start:offset] if start and not text[start:offset].strip(" \t\f") else None


def _one_per_line(listing: Listing) -> bool:
    items = listing.items
    if len(items) == 1 and items[0].stop == items[0].end:
        return False
    return all(
        _indent(listing.text, item.start) is not None for item in items[-2:] if item is not items[0]
    ) and (_indent(listing.text, items[-1].start) is not None)


def _has_comment(code: str) -> bool:
    return "#" in code and any(token.kind == "comment" for token in literals(code))
