"""Finding where a project names something of torch, under any alias and without parsing."""

import re
from collections.abc import Iterator
from pathlib import Path

from torchfix_codemods.analysis.project import Project

_ALIAS = re.compile(rb"torch\s+as\s+([^\s,;#\"]+)")


def lines_naming(project: Project, name: str) -> Iterator[tuple[Path, bytes]]:
    """The lines that may hold `torch.<name>` or import it, outside comments and doctests."""
    word = name.encode()
    mention = re.compile(
        rb"(?<![\w\x80-\xff])([\w\x80-\xff]+)\)*\.%s\b|from\s+torch\b.*\bimport\b.*\b%s\b" % (word, word)
    )
    for path, found in project.matches(name, re.compile(rb"^[^#]*?(?:\.|import\b.*\b)%s\b" % word)):
        if b">>>" in found[0]:
            continue
        owners = {one[1] for one in mention.finditer(found.string)}
        if owners & {None, b"torch", b"serialization"} or (owners and owners & _aliases(project, path)):
            yield path, found.string


def _aliases(project: Project, path: Path) -> set[bytes]:
    key = ("aliases of torch", path)
    if key not in project.facts:
        project.facts[key] = set(_ALIAS.findall(project.read(path)))
    return project.facts[key]  # type: ignore[return-value]
