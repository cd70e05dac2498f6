"""Finding training loops, and what their calls lead to."""

import ast
from collections.abc import Iterator

from torchfix_codemods.analysis.index import Module, Scope, last_name, scope_of
from torchfix_codemods.analysis.model import Frame, distinct
from torchfix_codemods.analysis.program import Program, query
from torchfix_codemods.analysis.syntax import Loop, contains, loops_around, position, statement_of
from torchfix_codemods.analysis.values import callees, can_enter
from torchfix_codemods.pytorch.autograd import BACKWARD_CALLS
from torchfix_codemods.pytorch.tensors import METADATA, OPERATIONS, plain

_MAX_HELPER_DEPTH = 3


def backward_calls(module: Module) -> list[ast.Call]:
    return [call for name in sorted(BACKWARD_CALLS) for call in module.calls.get(name, ())]


def calls_in(statement: ast.stmt) -> list[ast.Call]:
    first, last = statement.lineno, statement.end_lineno or statement.lineno
    own = scope_of(statement).calls
    return [call for call in own if first <= call.lineno <= last and contains(statement, call)]


def outer_loops(module: Module) -> list[Loop]:
    """The loops that may run epochs or batches. This only spares a look at the others."""
    trains = backward_calls(module)
    found = [loop for call in trains for loop in loops_around(call)]
    drives = bool(trains) or "optim" in module.attributes or "eval" in module.calls
    for call in (*module.calls.get("range", ()), *module.calls.get("trange", ())):
        if (loop := _loop_over(call)) and (drives or mentions_epochs(loop)):
            found.append(loop)
    return sorted(distinct(found), key=position)


def _loop_over(call: ast.Call) -> ast.For | None:
    statement = statement_of(call)
    return statement if isinstance(statement, ast.For) and contains(statement.iter, call) else None


def mentions_epochs(loop: Loop) -> bool:
    header = [loop.test] if isinstance(loop, ast.While) else [loop.target, loop.iter]
    return any("epoch" in scope_of(loop).module.source.segment(node).lower() for node in header)


def leads_to(program: Program, calls: list[ast.Call], frame: Frame | None, names: frozenset[str]) -> bool:
    """One of the calls has one of these names, or starts a helper that makes such a call."""
    if any(last_name(call.func) in names for call in calls):
        return True
    return any(_helper_leads_to(program, callee, names) for callee in _helpers(program, calls, frame))


@query(cycle=False)
def _helper_leads_to(program: Program, callee: Frame, names: frozenset[str]) -> bool:
    return leads_to(program, callee.scope.calls, callee, names)


def _helpers(program: Program, calls: list[ast.Call], frame: Frame | None) -> Iterator[Frame]:
    for call in calls:
        name = last_name(call.func)
        if name not in METADATA and plain(name) not in OPERATIONS:
            for callee in callees(program, call, frame):
                if can_enter(callee) and callee.depth <= _MAX_HELPER_DEPTH and not _is_layer(callee.scope):
                    yield callee


def _is_layer(scope: Scope) -> bool:
    return scope.name in ("forward", "__init__")


def trains(program: Program, loop: Loop, frame: Frame | None) -> bool:
    return leads_to(program, calls_in(loop), frame, BACKWARD_CALLS)
