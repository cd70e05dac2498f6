"""Text to a syntax tree, within the limit on depth, or the reason why not."""

import ast
import re
import warnings
from typing import Any, NamedTuple

from torchfix_codemods.source import lines
from torchfix_codemods.source.errors import Unreadable
from torchfix_codemods.source.lowering import lower
from torchfix_codemods.source.tokens import literals

MAX_DEPTH = 1000

_TOO_DEEP = f"nested more than {MAX_DEPTH:,} levels deep"
_CONFLICT = re.compile(r"^<{7}(?: .*)?$", re.MULTILINE)
_PYTHON_2 = re.compile(
    r"""\s*(?:(?:print|exec)\s+[\w"'>]|except\s+(?:[\w.]+|\(.*\))\s*,\s*\w+\s*:|raise\s+[\w.]+\s*,)"""
)
# Nodes without text of their own, such as `Expr`, make a tree a little deeper than its text is long.
_DEPTH_MARGIN = 10
# Python 3.11 parses an f-string in time that grows with the square of its fields, and ignores Ctrl-C.
_MAX_FIELDS = 20_000


class Parsed(NamedTuple):
    """`code` is what `ast` saw, as long as the text given. The tree hides what is in the `opaque` ranges."""

    tree: ast.Module
    code: str
    opaque: list[tuple[int, int]]


def parse(text: str) -> Parsed:
    """Raises `Unreadable`."""
    for _, start, end in literals(text) if text.count("{") > _MAX_FIELDS else ():
        is_formatted = text[start : start + 2].lower().startswith(("f", "rf"))
        if is_formatted and text.count("{", start, end) > _MAX_FIELDS:
            raise Unreadable(f"an f-string has more than {_MAX_FIELDS:,} fields")
    try:
        return Parsed(_parse(text), text, [])
    except SyntaxError as error:
        failure = error
    code, opaque = lower(text)
    if code != text:
        try:
            return Parsed(_parse(code), code, opaque)
        except SyntaxError as error:
            failure = error
    raise Unreadable(_explain(failure, _with_lf(text)))


def compile_error(code: str, top_level_await: bool) -> str | None:
    """What the compiler refuses though the parser accepts it, such as a repeated keyword."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if top_level_await else 0
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(_with_lf(code), "<source>", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        return error.msg
    except (ValueError, RecursionError, MemoryError) as error:
        return type(error).__name__
    return None


def _with_lf(text: str) -> str:
    # Python versions differ in how they read a CR in a string of source. No column depends on it.
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _parse(text: str) -> ast.Module:
    text = _with_lf(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except MemoryError:
        raise Unreadable("nested too deeply, or too large, for Python's parser") from None
    except ValueError as error:
        raise Unreadable(f"not valid text: {error}") from None
    if len(text) > MAX_DEPTH - _DEPTH_MARGIN:
        _check_depth(tree, lines.starts(text))
    return tree


def _check_depth(tree: ast.Module, starts: list[int]) -> None:
    """A level takes at least a character, so only the few nodes with much text are entered."""
    pending: list[tuple[Any, int, int]] = [(tree, 0, 1)]
    while pending:
        node, depth, line = pending.pop()
        if depth > MAX_DEPTH:
            raise Unreadable(f"line {line}: {_TOO_DEEP}")
        room = MAX_DEPTH - _DEPTH_MARGIN - depth
        for field in node._fields:
            value = getattr(node, field)
            for child in value if type(value) is list else (value,):
                if last := getattr(child, "end_lineno", None):
                    first = child.lineno
                    # Decorators lie outside their function's lines; 3.11 misplaces nodes in f-strings.
                    if (
                        last >= len(starts)
                        or starts[last] - starts[first - 1] > room
                        or getattr(child, "decorator_list", None)
                    ):
                        pending.append((child, depth + 1, first))
                elif isinstance(child, ast.AST) and child._fields:
                    pending.append((child, depth + 1, line))


def _explain(error: SyntaxError, text: str) -> str:
    if (marker := _CONFLICT.search(text)) and "\n>>>>>>>" in text:
        line = text.count("\n", 0, marker.start()) + 1
        return f"line {line}: unresolved merge conflict"
    line = error.lineno or 1
    written = "".join(text.split("\n", line)[line - 1 : line])[:200]
    hint = " (this looks like Python 2)" if _PYTHON_2.match(written) else ""
    return f"line {line}: {error.msg}{hint}"
