"""`torchfix apply`."""

import sys
from typing import Annotated

import typer

from torchfix_cli.commands.shared import Shared, with_shared_options
from torchfix_cli.output.plain import complain, print_problems, write_bytes
from torchfix_cli.plan import Outcome
from torchfix_cli.problems import shown
from torchfix_cli.writing import write_results


@with_shared_options
def apply(
    shared: Shared,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Write nothing; show a diff, or a patch when piped.")
    ] = False,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit 1 when something changed, or would.")
    ] = False,
) -> int:
    """Fix bugs in place. Only safe fixes are made, unless you ask for more."""
    unsaved = shared.read_stdin()
    outcome = shared.prepare(fix=True, unsaved=unsaved)
    shared.execute(outcome)
    if not unsaved:
        outcome.results = write_results(outcome.results, dry_run)
    elif not dry_run:
        # An editor replaces its buffer with this, so it is never empty, even for a skipped file.
        write_bytes(outcome.changed[0].fixed if outcome.changed else next(iter(unsaved.values())))
    if dry_run:
        show_changes(outcome)
    if not shared.quiet:
        from torchfix_cli.output.terminal import summary
        from torchfix_cli.output.terminal.screen import Screen

        screen = Screen(stderr=bool(unsaved) or (dry_run and not sys.stdout.isatty()))
        summary.summarise_fixes(screen, outcome, dry_run)
        if dry_run and outcome.changed:
            summary.suggest(screen, "Make these changes with:", shared.rerun("apply"))
        summary.summarise_rest(screen, outcome, shared.rerun)
    print_problems(outcome, shared.quiet)
    return 2 if outcome.failed else 1 if exit_code and outcome.changed else 0


def show_changes(outcome: Outcome) -> None:
    """A diff for a person on a terminal; anywhere else, a patch and nothing more."""
    if sys.stdout.isatty():
        from torchfix_cli.output.terminal.diff import show_diff
        from torchfix_cli.output.terminal.screen import Screen

        screen = Screen()
        for result in outcome.changed:
            show_diff(screen, result)
    elif outcome.changed:
        from torchfix_cli.output.patch import patch, patch_folder

        folder = patch_folder(outcome.changed, [plan.root.path for plan in outcome.plans])
        write_bytes(patch(outcome.changed, folder))
        if shown(folder) != ".":
            complain(f"the paths in the patch are relative to {shown(folder)}; apply it there", "note")
