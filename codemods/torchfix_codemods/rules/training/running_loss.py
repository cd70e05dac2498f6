import ast
from collections.abc import Hashable, Iterator
from functools import partial

from torchfix_codemods.analysis.answer import Answer
from torchfix_codemods.analysis.callers import callers_of
from torchfix_codemods.analysis.definitions import reads
from torchfix_codemods.analysis.index import last_name, parent, scope_of
from torchfix_codemods.analysis.model import Frame, Made, call_of, distinct
from torchfix_codemods.analysis.parameters import parameter_for
from torchfix_codemods.analysis.program import Program, query
from torchfix_codemods.analysis.syntax import (
    brief,
    contains,
    is_self,
    keyword,
    loops_around,
    path_of,
    receiver_of,
    statement_of,
    stored_targets,
)
from torchfix_codemods.analysis.uses import follow, follow_target
from torchfix_codemods.analysis.values import callees, values_of
from torchfix_codemods.context import Context
from torchfix_codemods.edits.expressions import append_call
from torchfix_codemods.findings import Severity
from torchfix_codemods.pytorch.training.fate import needs_graph, records_everywhere, switched_off
from torchfix_codemods.pytorch.training.loops import backward_calls, outer_loops
from torchfix_codemods.pytorch.training.losses import loss_kinds
from torchfix_codemods.pytorch.training.provenance import origin
from torchfix_codemods.rule import Report, rule, safe

_KEEP_THE_GRAPH = frozenset({"mean", "sum", "cpu", "float", "clone"})


@rule("TOR725", "running-loss-holds-graph", Severity.CRASH, errors=["CUDA out of memory"])
def running_loss(context: Context) -> Iterator[Report]:
    """A running total or list of losses keeps the graph of every batch alive.

    Memory grows with each batch until the total is dropped: slowly where `backward` has freed the
    graph's tensors, and by all the activations of a batch where it has not, as in validation.

    ## Example

    ```python
    for x, y in loader:
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        total += loss  # becomes loss.detach()
    print(total.item())
    ```

    ## Fix safety

    Safe: the numbers are the same, and the fix is made only when every use of the total is seen to
    read just its value. A sum that is backpropagated is not reported. One that goes to code that
    cannot be seen is reported only if its terms have been backpropagated already, and is not fixed.
    """
    program, module = context.program, context.module
    if not (backward_calls(module) or "eval" in module.calls):
        return
    for statement, target, added in _totals(program):
        if switched_off(statement) or _restarts(statement, target):
            continue
        for term in _terms(added):
            spent = _is_backpropagated(program, term, statement)
            # Code that is not found may read an attribute, and backpropagate what is still live.
            if not spent and not (isinstance(target, ast.Name) and _is_live_loss(program, term, statement)):
                continue
            if isinstance(statement, ast.Expr):
                trail = follow(program, added, None, False)
            else:
                trail = follow_target(program, target, None)
            needed = needs_graph(program, trail)
            if needed is Answer.NO or (spent and needed is Answer.UNKNOWN):
                yield Report(
                    term,
                    f"`{brief(target)}` keeps the graph of every `{brief(term)}` alive",
                    safe("detach it", partial(append_call, term, "detach()"))
                    if needed is Answer.NO
                    else "the total goes to code that cannot be seen, which may need the graph",
                )


def _totals(program: Program) -> Iterator[tuple[ast.stmt, ast.expr, ast.expr]]:
    """Statements in loops that add to a variable: the statement, the variable, and what is added."""
    module = program.checked
    evaluating = [scope_of(call) for call in module.calls.get("eval", ())]
    for scope in distinct([*map(scope_of, outer_loops(module)), *evaluating]):
        pending = list(scope.node.body) if isinstance(scope.node.body, list) else []
        for node in pending:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    continue
                case ast.AugAssign(op=ast.Add(), target=target, value=added):
                    pass
                case ast.Assign(targets=[target], value=ast.BinOp(op=ast.Add(), left=left, right=added)) if (
                    path_of(target) and path_of(target) == path_of(left)
                ):
                    pass
                case ast.Expr(value=ast.Call(func=ast.Attribute(attr="append", value=target), args=[added])):
                    pass
                case ast.Expr(
                    value=ast.Call(func=ast.Attribute(attr="update", value=target), args=[added, *_]) as call
                ) if isinstance(added, ast.Name) and _is_meter(program, call, added):
                    pass
                case _:
                    pending += (inner for inner in ast.iter_child_nodes(node) if isinstance(inner, ast.stmt))
                    continue
            if loops_around(node):
                yield node, target, added


def _is_meter(program: Program, call: ast.Call, added: ast.expr) -> bool:
    """The method adds this argument, as it is, to an attribute."""
    for callee in callees(program, call, None):
        if found := parameter_for(added, callee):
            name = found[0].arg
            updates = (statement_of(read) for read in reads(found[0], name))
            return callee.scope.bindings[name] == [found[0]] and any(
                isinstance(update, ast.AugAssign)
                and is_self(getattr(update.target, "value", None))
                and name in map(path_of, _terms(update.value))
                for update in updates
            )
    return False


def _restarts(statement: ast.stmt, target: ast.expr) -> bool:
    """The variable begins anew in each iteration, so it is no running total."""
    path = path_of(target) or path_of(getattr(target, "value", target))
    for node in ast.walk(loops_around(statement)[0]):
        if (
            isinstance(node, ast.Assign)
            and node is not statement
            and path in map(path_of, stored_targets(node))
        ):
            if node.lineno < statement.lineno or parent(node) is loops_around(statement)[0]:
                return True
    return False


def _terms(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp):
        yield from _terms(node.left)
        yield from _terms(node.right)
    elif (
        isinstance(node, ast.Call)
        and last_name(node.func) in _KEEP_THE_GRAPH
        and (inner := receiver_of(node))
    ):
        yield from _terms(inner)
    elif path_of(node) or (isinstance(node, ast.Call) and len(node.args) > 1):
        yield node


def _is_backpropagated(program: Program, term: ast.expr, statement: ast.stmt) -> bool:
    found = set(map(origin, values_of(program, term, None))) if path_of(term) else set()
    loop = loops_around(statement)[0]
    for call in backward_calls(program.checked) if found else ():
        if scope_of(call) is not scope_of(loop) or contains(loop, call):
            if not keyword(call, "retain_graph") and not keyword(call, "create_graph"):
                losses = [receiver_of(call), *call.args[:1]]
                if any(loss and found <= _graph_of(program, loss, None) for loss in losses):
                    return True
    return False


@query(cycle=frozenset())
def _graph_of(program: Program, loss: ast.expr, frame: Frame | None) -> frozenset[Hashable]:
    """The values that are certainly tensors in the graph of this loss."""
    found: set[Hashable] = set()
    for value in values_of(program, loss, frame):
        found.add(origin(value))
        inner: list[ast.expr | None] = []
        match value.node if isinstance(value, Made) else None:
            case ast.BinOp(op=ast.Div(), left=left) | ast.AugAssign(op=ast.Div(), target=left):
                inner = [left]
            case ast.BinOp(left=left, right=right):
                inner = [side for side in (left, right) if _holds_loss(program, side, frame)]
            case ast.Call(func=ast.Attribute(attr="scale"), args=[scaled]):
                inner = [scaled]
            case ast.Call() as call if last_name(call.func) in _KEEP_THE_GRAPH and not call.args:
                inner = [receiver_of(call)]
        for node in filter(None, inner):
            found |= _graph_of(program, node, getattr(value, "frame", None))
    return frozenset(found)


def _holds_loss(program: Program, node: ast.expr, frame: Frame | None) -> bool:
    if isinstance(node, ast.BinOp):
        return _holds_loss(program, node.left, frame) or _holds_loss(program, node.right, frame)
    found = values_of(program, node, frame)
    return bool(found) and all(
        isinstance(value, Made) and (call := call_of(value)) and loss_kinds(program, call, value.frame)
        for value in found
    )


def _is_live_loss(program: Program, term: ast.expr, statement: ast.stmt) -> bool:
    """A loss of a model's output, computed in this loop while gradients are known to be recorded."""
    scope, loop = scope_of(statement), loops_around(statement)[0]
    if not _holds_loss(program, term, None) or (
        scope.is_function and not callers_of(program, scope).complete
    ):
        return False
    for call in map(call_of, values_of(program, term, None)):
        if call is None or not call.args or not contains(loop, call) or not records_everywhere(program, call):
            return False
        outputs = list(map(call_of, values_of(program, call.args[0], None)))
        if not all(one and path_of(one.func) and one.args and not switched_off(one) for one in outputs):
            return False
    return True
