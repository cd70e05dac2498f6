import ast
import re
from collections.abc import Iterator

from torchfix_codemods.analysis.answer import Answer
from torchfix_codemods.analysis.model import Made
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.syntax import literal
from torchfix_codemods.analysis.values import values_of
from torchfix_codemods.context import Context
from torchfix_codemods.edits.calls import Plan, Site, as_argument, require
from torchfix_codemods.edits.expressions import replace
from torchfix_codemods.edits.respelling import Speller
from torchfix_codemods.findings import Declined, Severity
from torchfix_codemods.pytorch.names import called
from torchfix_codemods.pytorch.references import Names, calls_of
from torchfix_codemods.pytorch.signatures import Parameter, bind
from torchfix_codemods.rule import Report, rule
from torchfix_codemods.rules.renames import attempt, rewritten

_NAMES = Names(["torch.stft", "torch.istft"])
_RETURN_COMPLEX = Parameter("return_complex", 9)
_COMPLEX = re.compile(r"complex|\bc(?:float|double)\b|\bpolar\(|\bfft\.|\dj\b")


@rule(
    "TOR022",
    "stft-return-complex",
    Severity.CRASH,
    errors=[
        "stft requires the return_complex parameter be given for real inputs",
        "stft with return_complex=False is deprecated",
        "istft requires a complex-valued input tensor",
    ],
)
def stft_return_complex(context: Context) -> Iterator[Report]:
    """`torch.stft` or `istft` is used with the old real layout for complex numbers.

        RuntimeError: stft requires the return_complex parameter be given for real inputs
        RuntimeError: istft requires a complex-valued input tensor

    `return_complex=False` still runs, with a warning. `istft` is reported only where its input is known to
    come from such an `stft` or from `view_as_real`.

    ## Example

    ```python
    spec = torch.stft(wave, 512)  # becomes torch.view_as_real(torch.stft(wave, 512, return_complex=True))
    ```

    ## Fix safety

    Safe: the result keeps its last dimension of size 2. A call on a complex input is left alone.
    """
    program = context.program
    for old, call in calls_of(program, _NAMES):
        signal = Parameter("input", 0).written(call)
        if old.name == "torch.istft":
            if signal and all(
                _has_real_layout(program, value) for value in values_of(program, signal, None) or [None]
            ):
                message = "`torch.istft` takes only complex tensors, and this one has the old real layout"
                yield Report(call, message, attempt(_to_complex, context, signal))
        elif _returns_real(program, call):
            message = "`torch.stft` needs `return_complex=True`; the real layout is no longer the default"
            yield Report(call, message, rewritten(context, _to_real, call, old))


def _returns_real(program: Program, call: ast.Call) -> bool:
    flag = bind(program, call, _RETURN_COMPLEX)
    if flag.given is not Answer.NO:
        return literal(flag.node, bool) is False
    operands = (
        node for node in (Parameter("input", 0).written(call), Parameter("window", 4).written(call)) if node
    )
    sources = (getattr(value, "node", node) for node in operands for value in values_of(program, node, None))
    return not any(_COMPLEX.search(ast.unparse(source)) for source in sources)


def _has_real_layout(program: Program, value: object) -> bool:
    if not isinstance(value, Made) or not isinstance(call := value.node, ast.Call):
        return False
    names = called(program, call, value.frame)
    return names == ("torch.view_as_real",) or (names == ("torch.stft",) and _returns_real(program, call))


def _to_real(site: Site) -> Plan:
    require(site.target, (1, 7), "`return_complex=`")
    if len(site.call.args) > 9:
        raise Declined("`return_complex` is given by position")
    arguments = [code for code in site.written() if not code.startswith("return_complex")]
    code = site.called(site.name("torch.stft"), [*arguments, "return_complex=True"])
    return site.plan(
        "ask for a complex result, and view it as real", f"{site.name('torch.view_as_real')}({code})"
    )


def _to_complex(context: Context, signal: ast.expr) -> Plan:
    require(context.target, (1, 7), "a complex input")
    speller = Speller(context.program, signal, None)
    code = f"{speller.name('torch.view_as_complex')}({as_argument(signal)})"
    return Plan("view the input as complex", replace(signal, code) + speller.imports())
