"""Tracing a finding of a later round back to the file as the user has it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from torchfix_codemods.findings import Edit, Finding, Location
from torchfix_codemods.source import lines
from torchfix_codemods.source.file import Source


class History:
    def __init__(self, original: Source, findings: Sequence[Finding]) -> None:
        self._original = self._current = original
        self._findings = findings
        self._rounds: list[_Round] = []

    def record(self, edits: Sequence[Edit], result: Source) -> None:
        self._rounds.append(_Round(self._current.text, edits))
        self._current = result

    def origins(self, findings: Sequence[Finding]) -> list[Finding]:
        """For each finding of the current text, the original one that it continues.

        One that only came up through a fix is placed in the original, and has no edits there.
        """
        if not self._rounds:
            return list(findings)
        traced = [self._traced(finding) for finding in findings]
        unclaimed: dict[tuple[str, Location], list[Finding]] = {}
        for old in self._findings:
            unclaimed.setdefault((old.code, old.location), []).append(old)
        origins: dict[int, Finding] = {}
        # The surest matches claim their originals first.
        for is_same, anywhere in ((_same_message, False), (_overlapping, False), (_overlapping, True)):
            for index, new in enumerate(traced):
                if index in origins:
                    continue
                groups = unclaimed.values() if anywhere else [unclaimed.get((new.code, new.location), [])]
                olds = (old for group in groups for old in group if old.code == new.code)
                if match := next((old for old in olds if is_same(old, new)), None):
                    origins[index] = match
                    unclaimed[match.code, match.location].remove(match)
        return [origins.get(index, finding) for index, finding in enumerate(traced)]

    def _traced(self, finding: Finding) -> Finding:
        return replace(
            finding,
            location=self._located(finding.location),
            related=tuple(replace(item, location=self._located(item.location)) for item in finding.related),
            fix=finding.fix and replace(finding.fix, edits=()),
        )

    def _located(self, place: Location) -> Location:
        if place.path != self._original.path:
            return place
        try:
            first = self._current.offset_at(place.cell, place.line, place.column)
            last = self._current.offset_at(place.cell, place.end_line, place.end_column) - 1
        except IndexError:
            return place
        for made in reversed(self._rounds):
            first, last = made.before(first, is_last=False), made.before(last, is_last=True)
        size = len(self._original.text)
        return Location(place.path, *self._original.locate_span(min(first, size), min(last + 1, size)))


class _Round:
    """`edits` were made to `text`."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        self._text = text
        self._edits = edits
        shifts = accumulate((len(edit.text) - (edit.end - edit.start) for edit in edits), initial=0)
        self._new_starts = [edit.start + shift for edit, shift in zip(edits, shifts, strict=False)]

    def before(self, offset: int, is_last: bool) -> int:
        """Where the character that is now at `offset` stood."""
        index = bisect_right(self._new_starts, offset) - 1
        if index < 0:
            return offset
        edit, inside = self._edits[index], offset - self._new_starts[index]
        if inside >= len(edit.text):
            return edit.end + inside - len(edit.text)
        # A line that was moved or indented is found again among the lines that were taken out.
        start = lines.start_of(edit.text, inside)
        line = edit.text[start : lines.end_of(edit.text, inside)]
        column = inside - start - (len(line) - len(line.lstrip()))
        removals = [other for other in self._edits if other.moves] if edit.moves else [edit]
        for other in sorted(removals, key=lambda other: abs(other.start - edit.start)):
            if line.strip() and (found := self._text.find(line.strip(), other.start, other.end)) >= 0:
                return found + max(column, 0)
        return edit.end - 1 if is_last else edit.start


def _same_message(old: Finding, new: Finding) -> bool:
    return old.message == new.message


def _overlapping(old: Finding, new: Finding) -> bool:
    a, b = old.location, new.location
    return (
        a.cell == b.cell
        and (a.line, a.column) < (b.end_line, b.end_column)
        and (b.line, b.column) < (a.end_line, a.end_column)
    )
