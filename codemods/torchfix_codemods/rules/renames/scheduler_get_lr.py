import ast
from collections.abc import Iterator

from torchfix_codemods.analysis.model import Made
from torchfix_codemods.analysis.syntax import receiver_of
from torchfix_codemods.analysis.values import objects_of
from torchfix_codemods.context import Context
from torchfix_codemods.edits.calls import Plan, require
from torchfix_codemods.edits.respelling import rename_attribute
from torchfix_codemods.findings import Declined, Severity
from torchfix_codemods.pytorch.names import built_by
from torchfix_codemods.pytorch.signatures import is_constant
from torchfix_codemods.pytorch.versions import is_version_guarded
from torchfix_codemods.rule import Report, rule
from torchfix_codemods.rules.renames import attempt


@rule(
    "TOR124",
    "scheduler-get-lr",
    Severity.DEPRECATED,
    errors=["To get the last learning rate computed by the scheduler"],
)
def scheduler_get_lr(context: Context) -> Iterator[Report]:
    """A scheduler is asked for the learning rate with `get_lr()`.

    That method computes the next rate, for `step()`. Called from outside it warns, and right after a decay it
    applies the decay a second time. `get_last_lr()` returns the rate in use.

    Only the schedulers of `torch.optim.lr_scheduler` are reported, so a class of the project keeps its own
    `get_lr`, and the calls of it.

    ## Example

    ```python
    print(scheduler.get_lr()[0])  # becomes scheduler.get_last_lr()[0]
    ```

    ## Fix safety

    Safe: the result is the optimizer's rate, as it was when the old form was current.
    """
    program = context.program
    for call in context.module.calls.get("get_lr", ()):
        receiver = receiver_of(call)
        if receiver is None or call.args or call.keywords:
            continue
        found = [value for value in objects_of(program, receiver, None) if not is_constant(value, None)]
        built_in = [isinstance(v, Made) and built_by(program, v, "torch.optim.lr_scheduler.") for v in found]
        if any(built_in) and not is_version_guarded(call):
            message = "`get_lr()` is not the rate in use, and can be one decay ahead; that is `get_last_lr()`"
            yield Report(call, message, attempt(_rename, context, call, all(built_in)))


def _rename(context: Context, call: ast.Call, is_sure: bool) -> Plan:
    require(context.target, (1, 4), "`get_last_lr()`")
    if not is_sure:
        raise Declined("this may also be another kind of scheduler, without `get_last_lr()`")
    return Plan("call `get_last_lr()`", rename_attribute(call.func, "get_last_lr"))
