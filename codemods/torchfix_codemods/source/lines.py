"""Lines as Python counts them: they end at CR, LF or CRLF, and not at a form feed or U+2028."""

import re
from itertools import accumulate

NEWLINE = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_NOT_NEWLINE = re.compile(r"[^\r\n]")


def split(text: str) -> list[str]:
    """The lines, with their ends."""
    return _LINE.findall(text)


def starts(text: str) -> list[int]:
    """The offset at which each line starts, and then one past the end of the text."""
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")
    return [0, *accumulate([len(line) + 1 for line in text.split("\n")])]


def start_of(text: str, offset: int) -> int:
    """The start of the line that holds `offset`."""
    after_lf = text.rfind("\n", 0, offset) + 1
    return max(after_lf, text.rfind("\r", after_lf, offset) + 1)


def end_of(text: str, offset: int) -> int:
    """The end of the line that holds `offset`, before its CR or LF."""
    found = NEWLINE.search(text, offset)
    return found.start() if found else len(text)


def after(text: str, offset: int) -> int:
    """The start of the next line, or the end of the text."""
    found = NEWLINE.search(text, offset)
    return found.end() if found else len(text)


def blank(text: str) -> str:
    """Spaces in place of everything but the line ends."""
    return _NOT_NEWLINE.sub(" ", text)
