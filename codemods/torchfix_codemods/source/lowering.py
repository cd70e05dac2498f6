"""Syntax newer than the running Python, rewritten as older syntax of the same length.

Offsets and line numbers stay as they are. LibCST vouches for each piece that is hidden from `ast`,
so that a mistake in one is still a syntax error. It never sees the whole file, on which it is slow
and can overflow the stack.

One older form is lowered too, so that a rule can repair it: the keyword in `.cuda(async=True)`.
"""

import ast
import re
import warnings
from collections.abc import Iterator

from torchfix_codemods.source import lines
from torchfix_codemods.source.encoding import Splice, splice_text
from torchfix_codemods.source.errors import Unreadable
from torchfix_codemods.source.tokens import Token, tokens

ASYNC_METHODS = ("cuda", "to", "copy_", "type")
LOWERED_ASYNC = "asyn_"

_TEMPLATE = re.compile(r"(?i:r?[ft]|[ft]r)['\"]")
_MAY_BE_NEWER = re.compile(r"\b(?:(?i:r?[ft]|[ft]r)['\"]|(?:def|class|type|lazy|except|for|async)\b)")
_MAX_PIECES = 10_000
_MAX_PIECE = 20_000
_MAX_PIECE_NESTING = 20


def lower(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The lowered text, and the ranges in which it no longer means what was written."""
    if not _MAY_BE_NEWER.search(text):
        return text, []
    edits: list[Splice] = []
    lowering = _Lowering(text)
    for edit in sorted(lowering.edits()):
        if not edits or edit[0] >= edits[-1][1]:
            edits.append(edit)
    return splice_text(text, edits), lowering.opaque


class _Lowering:
    def __init__(self, text: str) -> None:
        self.text = text
        self.opaque: list[tuple[int, int]] = []
        self.tokens: list[Token] = []
        self.closer: dict[int, int] = {}
        opened: list[int] = []
        for token in tokens(text):
            if token.kind in ("comment", "continuation") or (token.kind == "newline" and opened):
                continue
            if token.kind == "open":
                opened.append(len(self.tokens))
            elif token.kind == "close" and opened:
                self.closer[opened.pop()] = len(self.tokens)
            self.tokens.append(token)

    def word(self, index: int) -> str:
        """The token's text; a line end outside the file."""
        if not 0 <= index < len(self.tokens) or self.tokens[index].kind == "newline":
            return "\n"
        return self.text[self.tokens[index].start : self.tokens[index].end]

    def level(self, index: int) -> Iterator[int]:
        """The tokens from here to the end of the bracket or line, without entering other brackets."""
        while self.word(index) != "\n" and self.tokens[index].kind != "close":
            yield index
            index = self.closer.get(index, index) + 1

    def edits(self) -> Iterator[Splice]:
        for index, token in enumerate(self.tokens):
            if len(self.opaque) > _MAX_PIECES:
                raise Unreadable("it has too much syntax newer than the Python that runs torchfix")
            word = self.word(index)
            starts_statement = self.word(index - 1) in ("\n", ";", ":")
            if token.kind == "string" and _TEMPLATE.match(word):
                yield from self.template(token, word)
            elif word in ("def", "class") and self.word(index + 2) == "[":
                yield from self.generic(index + 2)
            elif word == "type" and starts_statement and self.word(index + 1).isidentifier():
                yield from self.alias(index)
            elif word == "lazy" and starts_statement and self.word(index + 1) in ("import", "from"):
                end = self.tokens[index + 1].end
                if not lines.NEWLINE.search(self.text, token.start, end):
                    yield token.start, end, self.word(index + 1).ljust(end - token.start)
            elif word == "except" and self.word(index - 1) == "\n":
                yield from self.handler(index)
            elif word in ("*", "**") and index - 1 in self.closer:
                yield from self.unpacking(index)
            elif word in ASYNC_METHODS and self.word(index - 1) == ".":
                yield from self.async_keyword(index + 1)

    def async_keyword(self, index: int) -> Iterator[Splice]:
        while self.word(index) == ")":
            index += 1
        for at in self.level(index + 1) if self.word(index) == "(" else ():
            if (self.word(at), self.word(at + 1)) == ("async", "="):
                yield self.tokens[at].start, self.tokens[at].end, LOWERED_ASYNC

    def template(self, token: Token, written: str) -> Iterator[Splice]:
        """A t-string, or an f-string with nested quotes, backslashes or line breaks in a field."""
        if _ast_reads(written) or not _libcst_reads(written):
            return
        self.opaque.append((token.start, token.end))
        breaks = "\n" * len(lines.NEWLINE.findall(written))
        quote = written[-1] * (3 if breaks else 1)
        # A field keeps the analysis from taking the string for a constant.
        for head in (f"f{quote}{{_}}", f"f{quote}", quote):
            if len(head + breaks + quote) <= len(written):
                yield token.start, token.end, (head + breaks).ljust(len(written) - len(quote)) + quote
                return

    def parameters(self, opening: int) -> tuple[int, int] | None:
        """The range of a valid list of type parameters."""
        if opening not in self.closer:
            return None
        start, end = self.tokens[opening].start, self.tokens[self.closer[opening]].end
        if not _libcst_reads(f"class C{self.text[start:end]}: pass"):
            return None
        self.opaque.append((start, end))
        return start, end

    def generic(self, opening: int) -> Iterator[Splice]:
        if found := self.parameters(opening):
            start, end = found
            following = self.closer[opening] + 1
            if self.word(following) == "(":
                end = self.tokens[following].end
                yield start, end, "(" + lines.blank(self.text[start + 1 : end])
            elif self.word(opening - 2) == "class":
                yield start, end, f"({lines.blank(self.text[start + 1 : end - 1])})"

    def alias(self, index: int) -> Iterator[Splice]:
        """`type X[T] = v` becomes `type.X[_] = v`."""
        gap = self.tokens[index].end
        if self.text[gap] not in " \t":
            return
        if self.word(index + 2) == "=":
            yield gap, gap + 1, "."
        elif self.word(self.closer.get(index + 2, -2) + 1) == "=" and (found := self.parameters(index + 2)):
            start, end = found
            yield gap, gap + 1, "."
            yield start + 1, end - 1, lines.blank(self.text[start + 1 : end - 1]).replace(" ", "_", 1)

    def handler(self, index: int) -> Iterator[Splice]:
        """`except A, B:` becomes `except A| B:`."""
        commas = []
        for at in self.level(index + 1):
            if self.word(at) == "as":
                return
            if self.word(at) == ",":
                commas.append(at)
            elif self.word(at) == ":":
                # `except Error, error:` is Python 2, where it means something else.
                if commas == [at - 2] and self.word(at - 1).islower():
                    return
                for comma in commas:
                    yield self.tokens[comma].start, self.tokens[comma].end, " " if comma == at - 1 else "|"
                return

    def unpacking(self, index: int) -> Iterator[Splice]:
        """`[*x for x in y]` loses its star."""
        if next((self.word(at) for at in self.level(index) if self.word(at) in ("for", ",")), "") == "for":
            self.opaque.append((self.tokens[index - 1].start, self.tokens[self.closer[index - 1]].end))
            yield self.tokens[index].start, self.tokens[index].end, " " * len(self.word(index))


def _ast_reads(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(lines.NEWLINE.sub("\n", code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _libcst_reads(code: str) -> bool:
    if len(code) > _MAX_PIECE or _nesting(code) > _MAX_PIECE_NESTING:
        return False
    import libcst

    try:
        libcst.parse_statement(lines.NEWLINE.sub("\n", code) + "\n")
    except Exception:  # Besides its own errors, it raises TypeError and RecursionError.
        return False
    return True


def _nesting(code: str) -> int:
    depth = deepest = 0
    for character in code:
        depth = max(0, depth + (character in "([{") - (character in ")]}"))
        deepest = max(deepest, depth)
    return deepest
