from collections.abc import Iterator

from torchfix_codemods.context import Context
from torchfix_codemods.edits.removed_linalg import REMOVED
from torchfix_codemods.findings import Severity
from torchfix_codemods.pytorch.references import Names, references
from torchfix_codemods.rule import Report, rule
from torchfix_codemods.rules.renames import call_repair, rewritten, tensor_methods

_NAMES = Names(REMOVED)


@rule(
    "TOR001",
    "removed-function",
    Severity.CRASH,
    errors=["This function was deprecated since version 1.9 and is now removed"],
)
def removed_function(context: Context) -> Iterator[Report]:
    """A linear algebra function that torch has removed is called.

    `torch.symeig`, `eig`, `solve`, `lstsq` and `matrix_rank`, and their method forms, raise:

        RuntimeError: This function was deprecated since version 1.9 and is now removed.

    A method is reported only where its receiver is known to be a tensor.

    ## Example

    ```python
    x, _ = torch.solve(b, a)  # becomes x = torch.linalg.solve(a, b)
    ```

    ## Fix safety

    The fixes are safe, because they restore the old results.

    | Function | What the fix takes care of |
    |---|---|
    | `symeig` | it read the upper triangle, and `eigh` reads the lower one |
    | `eig` | the results were real tensors, and are now complex |
    | `solve` | the arguments change places, and the result is no longer a pair |
    | `lstsq` | likewise; no fix unless only leading rows are read, since the rest held residuals |
    | `matrix_rank` | `tol` and `symmetric` are now `atol` and `hermitian` |
    """
    for old in references(context.program, _NAMES):
        message = f"`{old.name}` was removed; its successor is `{REMOVED[old.name][0]}`"
        yield Report(old.call or old.node, message, call_repair(context, REMOVED, old))
    for call, name in tensor_methods(context, ("symeig", "eig", "solve", "lstsq")):
        successor, rewrite = REMOVED[f"torch.{name}"]
        message = f"`Tensor.{name}` was removed; its successor is `{successor}`"
        yield Report(call, message, rewritten(context, rewrite, call, None))
