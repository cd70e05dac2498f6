import ast
from collections.abc import Iterator

from torchfix_codemods.analysis.answer import Answer
from torchfix_codemods.context import Context
from torchfix_codemods.edits.arguments import set_keyword
from torchfix_codemods.edits.calls import Plan, require
from torchfix_codemods.findings import Declined, Severity
from torchfix_codemods.pytorch.references import Names, Reference, calls_of
from torchfix_codemods.pytorch.signatures import Parameter, bind
from torchfix_codemods.rule import Report, rule
from torchfix_codemods.rules.renames import attempt

_SINCE = {
    "torch.utils.checkpoint.checkpoint": (1, 11),
    "torch.utils.checkpoint.checkpoint_sequential": (2, 1),
}
_NAMES = Names(_SINCE)
# With any other keyword, the reentrant form raises.
_ACCEPTED = (None, "function", "preserve_rng_state", "determinism_check", "early_stop")


@rule(
    "TOR003",
    "checkpoint-reentrant",
    Severity.DEPRECATED,
    errors=["the use_reentrant parameter should be passed explicitly", "Unexpected keyword arguments: "],
)
def checkpoint_reentrant(context: Context) -> Iterator[Report]:
    """`checkpoint` or `checkpoint_sequential` is called without `use_reentrant`.

    torch warns, and announces that it will raise. It recommends `use_reentrant=False`, which also gives the
    block's parameters their gradients when no input needs one. The default, `True`, does not.

    ## Example

    ```python
    y = checkpoint(block, x)  # becomes checkpoint(block, x, use_reentrant=True)
    ```

    ## Fix safety

    Safe: `True` is what runs today. Changing it to `False` is left to you, because the block then runs with
    gradients enabled in the first pass too. A call that hands keywords to the block raises today, and gets
    `False`, which accepts them.
    """
    for old, call in calls_of(context.program, _NAMES):
        index = 3 if old.name.endswith("sequential") else None
        found = bind(context.program, call, Parameter("use_reentrant", index)).given
        if found is not Answer.YES:
            message = (
                f"`{old.name.rpartition('.')[2]}` needs an explicit `use_reentrant`; "
                "torch recommends False, and True is today's behaviour"
            )
            yield Report(call, message, attempt(_add, context, old, call, found))


def _add(context: Context, old: Reference, call: ast.Call, found: Answer) -> Plan:
    require(context.target, _SINCE[old.name], "`use_reentrant=`")
    if found is Answer.UNKNOWN:
        raise Declined("the unpacked arguments may hold it already")
    if not old.name.endswith("sequential") and any(item.arg not in _ACCEPTED for item in call.keywords):
        require(context.target, (1, 13), "a keyword for the block")
        description = "pass `use_reentrant=False`, the only form that takes these keywords"
        return Plan(description, set_keyword(call, "use_reentrant", "False"))
    return Plan("pass `use_reentrant=True`", set_keyword(call, "use_reentrant", "True"))
