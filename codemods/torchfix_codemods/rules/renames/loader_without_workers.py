from collections.abc import Iterator

from torchfix_codemods.analysis.answer import Answer
from torchfix_codemods.analysis.syntax import literal
from torchfix_codemods.context import Context
from torchfix_codemods.findings import Severity
from torchfix_codemods.pytorch.references import Names, calls_of
from torchfix_codemods.pytorch.signatures import Parameter, bind
from torchfix_codemods.rule import Report, rule

_NAMES = Names(["torch.utils.data.DataLoader"])


@rule("TOR401", "loader-without-workers", Severity.STYLE)
def loader_without_workers(context: Context) -> Iterator[Report]:
    """A `DataLoader` has no workers, so training waits while each batch is loaded.

    That is harmless when the data is in memory already.

    ## Example

    ```python
    DataLoader(images, batch_size=64)  # pass num_workers=4, for example
    ```

    ## Fix safety

    There is no fix. Workers need a dataset that can be copied to other processes, and they change the order
    in which random numbers are drawn.
    """
    for _, call in calls_of(context.program, _NAMES):
        workers = bind(context.program, call, Parameter("num_workers", 5))
        if workers.given is not Answer.YES or literal(workers.node, int) == 0:
            has = "may have" if workers.given is Answer.UNKNOWN else "has"
            message = f"this `DataLoader` {has} no workers, so training waits while each batch is loaded"
            yield Report(call, message, "the right `num_workers` depends on the dataset and the machine")
