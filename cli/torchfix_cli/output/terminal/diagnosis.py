"""An error from a log, and under it the cause with its diff, or what to look for."""

from collections.abc import Sequence

from rich.text import Text

from torchfix_cli.output.plain import count, visible
from torchfix_cli.output.terminal.diff import show_diff
from torchfix_cli.output.terminal.frames import Lines, show_finding
from torchfix_cli.output.terminal.screen import Screen, prose
from torchfix_codemods.engine.jobs import Result
from torchfix_codemods.findings import Finding

_LONGEST_MESSAGE = 240
_OTHERS_LISTED = 5


def show_no_error(screen: Screen) -> None:
    screen.line(("No error found in the log.", "bold"))
    screen.paragraph(prose("Python prints errors to stderr: capture it with `2>&1`."))


def show_error(screen: Screen, headline: str) -> None:
    text = headline.partition(" Hint: ")[0]
    text = text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE].rstrip() + "..."
    screen.paragraph(Text(visible(text), "red"), "", "  ")
    screen.line()


def show_advice(screen: Screen, known: bool, advice: Sequence[str]) -> None:
    title = "This error is known, but its cause was not found." if known else "No rule explains this error."
    screen.line((title, "bold"))
    _points(screen, advice)
    screen.line()


def show_cause(screen: Screen, certain: bool) -> None:
    screen.line(("Cause:" if certain else "Likely cause:", "bold"))


def show_fixes(screen: Screen, findings: Sequence[Finding], diffs: Sequence[Result], lines: Lines) -> None:
    """A finding without a fix is shown with its code."""
    in_diff = {finding for result in diffs for finding in result.applied}
    for finding in findings:
        if finding not in in_diff:
            show_finding(screen, finding, lines)
            screen.line()
    for result in diffs:
        if result.changed:
            show_diff(screen, result)


def show_evidence(screen: Screen, evidence: Sequence[str]) -> None:
    screen.line(("Why this one:", "bold"))
    _points(screen, evidence or ["it gives this message; nothing else in the log points to a place"])
    screen.line()


def show_repeats(screen: Screen) -> None:
    screen.line(("The same bug nearby:", "bold"))


def show_others(screen: Screen, findings: Sequence[Finding]) -> None:
    if not findings:
        return
    screen.line((f"{count(len(findings), 'other possible cause')}:", "bold"))
    for finding in findings[:_OTHERS_LISTED]:
        screen.title(finding, "  ")
    if len(findings) > _OTHERS_LISTED:
        screen.line((f"  and {len(findings) - _OTHERS_LISTED:,} more; --format json lists them", "dim"))
    screen.line()


def _points(screen: Screen, points: Sequence[str]) -> None:
    for point in points:
        screen.paragraph(prose(point), "  - ")
