"""The lines of a pull request's diff that can carry a comment, as GitHub itself cut the hunks."""

import re
from dataclasses import dataclass

from torchfix_cli.github.api import Api
from torchfix_cli.github.payload import optional, required

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@")


@dataclass(frozen=True)
class Anchor:
    """Lines of the head, both ends included. They end at LF only, as in git."""

    path: str
    start: int
    end: int


class Diff:
    """A file that GitHub lists without a patch, or not at all, has no such lines."""

    def __init__(self, api: Api, number: int) -> None:
        self._patches = {
            required(file, "filename", str): optional(file, "patch", str) or ""
            for file in api.pages(f"pulls/{number}/files")
        }
        self._known: dict[str, dict[int, tuple[int, bool]]] = {}

    def holds(self, anchor: Anchor) -> bool:
        """In one hunk, and with no deleted line inside, which would bar a suggestion from being committed."""
        lines = self._lines(anchor.path)
        ends = lines.get(anchor.start), lines.get(anchor.end)
        return ends[0] is not None and ends[1] is not None and ends[0][0] == ends[1][0]

    def added(self, path: str, line: int) -> bool:
        return self._lines(path).get(line, (0, False))[1]

    def shows(self, path: str) -> bool:
        return bool(self._patches.get(path))

    def _lines(self, path: str) -> dict[int, tuple[int, bool]]:
        """For each line, the unbroken stretch that it is in, and whether it was added."""
        if path not in self._known:
            lines = self._known[path] = {}
            stretch = number = 0
            for text in self._patches.get(path, "").split("\n"):
                if header := _HUNK.match(text):
                    stretch, number = stretch + 1, int(header[1])
                elif text.startswith("-"):
                    stretch += 1
                elif text.startswith(("+", " ")):
                    lines[number] = stretch, text.startswith("+")
                    number += 1
        return self._known[path]
