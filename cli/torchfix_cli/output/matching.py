"""Line matching that stays quick on a long file with many small changes."""

import bisect
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from difflib import Match, SequenceMatcher
from typing import AnyStr

Opcode = tuple[str, int, int, int, int]

_LARGE_GAP = 500


def hunks(
    old: Sequence[AnyStr], new: Sequence[AnyStr], context: int = 3, moved: Container[int] = ()
) -> list[list[Opcode]]:
    """As `SequenceMatcher.get_grouped_opcodes`.

    difflib is quadratic, so it sees only the gaps between lines that occur once on each side.
    When two lines swap, either could be shown as the one that moved: `moved` indexes the likely ones.
    """
    blocks: list[Match] = []
    i = j = 0
    for next_i, next_j in [*_anchors(old, new, moved), (len(old), len(new))]:
        gap = _in_gap(old[i:next_i], new[j:next_j])
        found: list[Match] = [Match(i + a, j + b, size) for a, b, size in gap if size]
        if next_i < len(old):
            found.append(Match(next_i, next_j, 1))
        for block in found:
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (block.a, block.b):
                blocks[-1] = Match(last.a, last.b, last.size + block.size)
            else:
                blocks.append(block)
        i, j = next_i + 1, next_j + 1

    class Matched(SequenceMatcher[str]):
        def get_matching_blocks(self) -> list[Match]:
            return [*blocks, Match(len(old), len(new), 0)]

    return [list(group) for group in Matched().get_grouped_opcodes(context)]


def _in_gap(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> Iterator[Match]:
    if old == new:
        yield Match(0, 0, len(old))
    elif len(old) == len(new) > _LARGE_GAP:
        yield from (Match(index, index, 1) for index, line in enumerate(old) if line == new[index])
    elif old and new:
        yield from SequenceMatcher(None, old, new, autojunk=len(old) > _LARGE_GAP).get_matching_blocks()


def _anchors(old: Sequence[AnyStr], new: Sequence[AnyStr], moved: Container[int]) -> list[tuple[int, int]]:
    """The longest run of unique lines that keeps its order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    where = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(i, where[line]) for i, line in enumerate(old) if line in where and i not in moved]
    tails: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect.bisect(tails, pair[1], key=lambda tail: tail[1])
        previous[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    run = []
    last = tails[-1] if tails else None
    while last:
        run.append(last)
        last = previous[last]
    return run[::-1]
