"""Tracing a finding of a later round back to the file as the user has it."""

from collections.abc import Sequence
from dataclasses import replace

from torchfix_codemods.findings import Edit, Finding, Location
from torchfix_codemods.source import lines
from torchfix_codemods.source.file import Source


class History:
    def __init__(self, original: Source, findings: Sequence[Finding]) -> None:
        self._original = self._current = original
        self._findings = findings
        self._rounds: list[tuple[str, Sequence[Edit]]] = []

    def record(self, edits: Sequence[Edit], result: Source) -> None:
        self._rounds.append((self._current.text, edits))
        self._current = result

    def origins(self, findings: Sequence[Finding]) -> list[Finding]:
        """For each finding of the current text, the original one that it continues.

        One that only came up through a fix is placed in the original, and has no edits there.
        """
        if not self._rounds:
            return list(findings)
        traced = [self._traced(finding) for finding in findings]
        unclaimed = list(self._findings)
        origins: dict[int, Finding] = {}
        for is_same in (_same_message, _same_place, _overlapping):
            for index, finding in enumerate(traced):
                for old in unclaimed if index not in origins else ():
                    if old.code == finding.code and is_same(old, finding):
                        origins[index] = old
                        unclaimed.remove(old)
                        break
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
        for text, edits in reversed(self._rounds):
            first, last = _before(first, text, edits), _before(last, text, edits, is_last=True)
        size = len(self._original.text)
        return Location(place.path, *self._original.locate_span(min(first, size), min(last + 1, size)))


def _before(offset: int, text: str, edits: Sequence[Edit], is_last: bool = False) -> int:
    """Where the character at `offset` stood in `text`, before the edits."""
    shift = 0
    for edit in edits:
        inside = offset - shift - edit.start
        if inside < 0:
            break
        if inside < len(edit.text):
            # A line that was moved or indented is found again among the lines that were taken out.
            line = edit.text[lines.start_of(edit.text, inside) : lines.end_of(edit.text, inside)]
            column = inside - lines.start_of(edit.text, inside) - (len(line) - len(line.lstrip()))
            removals = [other for other in edits if other.moves] if edit.moves else [edit]
            for other in sorted(removals, key=lambda other: abs(other.start - edit.start)):
                if line.strip() and (found := text.find(line.strip(), other.start, other.end)) >= 0:
                    return found + max(column, 0)
            return edit.end - 1 if is_last else edit.start
        shift += len(edit.text) - (edit.end - edit.start)
    return offset - shift


def _same_message(old: Finding, new: Finding) -> bool:
    return old.location == new.location and old.message == new.message


def _same_place(old: Finding, new: Finding) -> bool:
    return old.location == new.location


def _overlapping(old: Finding, new: Finding) -> bool:
    a, b = old.location, new.location
    return (
        a.cell == b.cell
        and (a.line, a.column) < (b.end_line, b.end_column)
        and (b.line, b.column) < (a.end_line, a.end_column)
    )
