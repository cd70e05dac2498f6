"""How a rule is declared, and what it yields."""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from torchfix_codemods.findings import Applicability, Edit, Severity

Release = tuple[int, int]

PASSES = {"ddp": "TOR50", "device": "TOR60", "optimizer": "TOR70", "mask": "TOR80"}


@dataclass(frozen=True)
class Repair:
    """A fix whose edits are built only when needed. `edits` may raise `Declined`."""

    applicability: Applicability
    description: str
    edits: Callable[[], Iterable[Edit]]


def safe(description: str, edits: Callable[[], Iterable[Edit]]) -> Repair:
    return Repair(Applicability.SAFE, description, edits)


def unsafe(description: str, edits: Callable[[], Iterable[Edit]]) -> Repair:
    return Repair(Applicability.UNSAFE, description, edits)


@dataclass(frozen=True)
class Report:
    """`node` and every edit lie in the checked file; related nodes may lie in any file.

    `repair` is the fix, or the reason why there is none.
    """

    node: ast.AST
    message: str
    repair: Repair | str
    related: Sequence[tuple[ast.AST, str]] = ()


Check = Callable[[Any], Iterator[Report]]


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    severity: Severity
    check: Check
    # The rule runs when `since <= target < before`.
    since: Release | None = None
    before: Release | None = None
    # Pieces of the errors and warnings that the rule explains, as printed; `...` stands for any text.
    errors: tuple[str, ...] = ()

    @property
    def manual(self) -> str:
        """The rule's page, in Markdown."""
        return inspect.cleandoc(self.check.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.manual.partition("\n")[0]

    @property
    def pass_name(self) -> str | None:
        return next((name for name, prefix in PASSES.items() if self.code.startswith(prefix)), None)

    @property
    def on_by_default(self) -> bool:
        return self.severity is not Severity.STYLE

    def applies_to(self, target: Release) -> bool:
        return (self.since is None or self.since <= target) and (self.before is None or target < self.before)


def rule(
    code: str,
    name: str,
    severity: Severity,
    *,
    since: Release | None = None,
    before: Release | None = None,
    errors: Sequence[str] = (),
) -> Callable[[Check], Rule]:
    """Declare a generator of `Report`s, which takes a `Context`, as a rule. Its docstring is its page."""
    return lambda check: Rule(code, name, severity, check, since, before, tuple(errors))
