from functools import partial

from torchfix_codemods.kit import (
    CERTAIN,
    CRASH,
    Act,
    Claim,
    Context,
    Declined,
    Edits,
    Event,
    Repair,
    Report,
    Reports,
    Run,
    rule,
    syntax,
    training,
)
from torchfix_codemods.rules.training import _moves


@rule(
    "TOR703",
    "scaler-update-before-step",
    CRASH,
    errors=["No inf checks were recorded prior to update", "unscale_() is being called after step()"],
)
def scaler_update_first(context: Context) -> Reports:
    """`scaler.update()` runs before `scaler.step()`.

    The update needs the overflow check that the step makes, and fails in the first iteration:

        AssertionError: No inf checks were recorded prior to update.

    ## Example

    ```python
    scaler.scale(loss).backward()
    scaler.update()  # moves below the step
    scaler.step(optimizer)
    ```

    ## Fix safety

    Safe: the program crashes as it is, and a disabled scaler ignores the call in either place. Unsafe
    after `unscale_` or another step, which make the check themselves. There is no fix where the step may be
    skipped.
    """
    for run in training.runs(context.program):
        for update in run.of(Act.UPDATE):
            wanted = training.one_of(Act.STEP, Act.BACKWARD, Act.HIDDEN)
            earlier, _ = run.nearest(update, wanted, backward=True, repeat=False)
            if not earlier or any(event.act is not Act.BACKWARD for event in earlier) or not update.scaler:
                continue
            steps = [
                one
                for one in run.following(update, Act.STEP)
                if one.scaler and one.scaler.may_be(update.scaler)
            ]
            if steps and syntax.module_of(node := _moves.seen_from(update, steps[-1])) is context.module:
                checked = run.nearest(update, training.one_of(Act.UNSCALE, Act.BACKWARD), backward=True)[0]
                crashes = all(event.act is Act.BACKWARD for event in checked) and all(
                    syntax.is_fixed(found) for found in update.step.guards - steps[-1].step.guards
                )
                # A step of another optimizer has recorded its checks.
                before = run.nearest(
                    update, training.one_of(Act.STEP, Act.UPDATE), backward=True, repeat=False
                )
                crashes = crashes and not any(one.act is Act.STEP and one.scaler for one in before[0])
                effect = (
                    'failing with "No inf checks were recorded"'
                    if crashes
                    else "so that the step gets the wrong scale, and a later `unscale_` or step may fail"
                )
                yield Report(
                    node,
                    f"{update.text} runs before {steps[0].text}, {effect}",
                    Repair(
                        "move it after the step",
                        partial(_move, run, update, steps[-1]),
                        keeps_results=Claim.shown(crashes, "the first update runs as it is, and changes"),
                    ),
                    [
                        (steps[-1].node, "has to come first"),
                        *(
                            (one.node, "fails in the next iteration")
                            for one in checked
                            if one.act is Act.UNSCALE
                        ),
                    ],
                    because=CERTAIN,
                )


def _move(run: Run, update: Event, step: Event) -> Edits:
    _moves.check_no_jumps(update, step)
    for test in step.step.guards - update.step.guards:
        if not syntax.is_fixed(test) and not training.is_periodic(run.program, test):
            raise Declined(f"{step.text} may be skipped; update the scaler under the same test")
    return _moves.move(_moves.movable(run, update, step), _moves.holding(run, step, update), after=True)
