"""Whether autograd notices that weights have changed between a forward pass and its backward pass."""

import ast

from torchfix_codemods.analysis.model import Frame, Value
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.search import IS_CALLED, calls_named
from torchfix_codemods.analysis.values import callees
from torchfix_codemods.claims import Claim
from torchfix_codemods.facts.operations import layer_row, operation_at
from torchfix_codemods.facts.provenance import graph_of
from torchfix_codemods.subjects.models.layers import modules_in
from torchfix_codemods.syntax.definitions import definitions
from torchfix_codemods.syntax.nodes import is_self

_SKIP_VERSION_CHECKS = ("checkpoint", "checkpoint_sequential", "saved_tensors_hooks", "save_on_cpu")


def versions_are_checked(program: Program) -> Claim:
    project = program.project

    def find() -> bool:
        paths = sorted({path for name in _SKIP_VERSION_CHECKS for path in project.matching(name, IS_CALLED)})
        modules = filter(None, map(project.module, paths))
        return any(
            map(
                _is_no_variable,
                (call.func for one in modules for call in calls_named(one, _SKIP_VERSION_CHECKS)),
            )
        )

    is_skipped = project.fact("skips version checks", find)
    return Claim.shown(not is_skipped, "with checkpoints or hooks on saved tensors it may train as it is")


def _is_no_variable(function: ast.expr) -> bool:
    bindings = definitions(function) if isinstance(function, ast.Name) else ()
    return not any(isinstance(one, ast.Name | ast.arg) for one in bindings)


def saves_weights(program: Program, call: ast.Call, frame: Frame | None) -> Claim:
    """A layer saves its weights only to give a gradient to its input, so another has to lie before it."""
    results = [result for callee in callees(program, call, frame) for result in callee.scope.returns]
    if results and all(isinstance(one, ast.Attribute) and is_self(one.value) for one in results):
        return Claim.of(False)
    layers = [place for place in graph_of(program, call, frame) if _weights_at(program, *place)]
    is_shallow = bool(layers) and not any(_is_behind_weights(program, *place) for place in layers)
    return Claim.shown(not is_shallow, "a model with one layer of weights trains as it is, one step late")


def _is_behind_weights(program: Program, node: ast.AST, frame: Frame | None) -> bool:
    own = _weights_at(program, node, frame)
    # A layer without one `weight`, such as a recurrent one, holds several.
    if "takes-indices" in own[-1] or "weight" not in own[-1]:
        return "takes-indices" not in own[-1]
    earlier = (one for one in graph_of(program, node, frame) if one[0] is not node)
    return len(own) > 1 or any(_weights_at(program, *one) for one in earlier)


def _weights_at(program: Program, node: ast.AST, frame: Frame | None) -> list[frozenset[str]]:
    """The tags of each of torch's layers with weights that the node calls."""
    operation = operation_at(program, node, frame) if isinstance(node, ast.Call) else None
    layers: tuple[Value, ...] = operation.layers[:1] if operation else ()
    rows = (layer_row(program, one) for layer in layers for one in modules_in(program, layer))
    return [
        row.tag_set for row in rows if row and not row.tag_set.isdisjoint(("weights", "optional-weights"))
    ]
