"""What autocast makes half precision of."""

import ast

from torchfix_codemods.analysis.callers import callers_of
from torchfix_codemods.analysis.model import Frame, Made, Part, Value
from torchfix_codemods.analysis.program import Program, query
from torchfix_codemods.analysis.values import callees, has_result, values_of
from torchfix_codemods.facts.asking import facts_of
from torchfix_codemods.facts.cases import About, Kind
from torchfix_codemods.facts.models import has_few_models, is_entry_point, is_lightning
from torchfix_codemods.facts.operations import Operation, layer_row, operation_at
from torchfix_codemods.facts.outcomes import fixed_values
from torchfix_codemods.subjects.models.layers import at_end
from torchfix_codemods.subjects.precision.half import is_disabled_autocast
from torchfix_codemods.syntax.index import last_name, scope_of
from torchfix_codemods.syntax.nodes import contexts_around, keyword
from torchfix_codemods.tables.rows import named

_MAX_CALLS = 6
_AUTOCASTS = rb"^\s*(?:with\b|@)[^#]*\b%s\((?!.*\bFalse\b)"
_LIGHTNING_MIXES = rb"""^[^#]*\b%s\s*=\s*(?:16\b|["'](?:bf)?16(?:-mixed)?["'])"""


def may_autocast(program: Program) -> bool:
    project = program.project
    is_named = project.matching("autocast", _AUTOCASTS) or project.matching("precision", _LIGHTNING_MIXES)
    return bool(is_named) and has_few_models(program)


def never_autocasts(program: Program) -> bool:
    project = program.project
    is_asked = project.matching("mixed_precision", rb"^[^#]*\b%s\s*=") or project.matching(
        "autocast", _AUTOCASTS
    )
    return not (is_asked or project.matching("precision", _LIGHTNING_MIXES))


@query(False)
def runs_under_autocast(program: Program, node: ast.AST, depth: int = _MAX_CALLS) -> bool:
    """For some caller."""
    for one in contexts_around(node):
        if isinstance(one, ast.Call) and last_name(one.func) in ("autocast", "custom_fwd"):
            if (flag := keyword(one, "enabled")) and fixed_values(program, flag, None) == [False]:
                return False
            return not (is_disabled_autocast(one) or keyword(one, "cast_inputs"))
    scope = scope_of(node)
    if not (scope.is_function and depth):
        return False
    if scope.name in named("step") and scope.owner and is_lightning(program, scope.owner):
        return bool(program.project.matching("precision", _LIGHTNING_MIXES))
    calls = [site.call for site in callers_of(program, scope).frames if site.call]
    if not calls:
        # A model that comes from a registry or stands in a `Sequential` is taken to run as the others do.
        return is_entry_point(program, scope)
    return any(runs_under_autocast(program, call, depth - 1) for call in calls)


@query(False)
def is_lowered(program: Program, node: ast.expr, frame: Frame | None) -> bool:
    """It comes from a layer or a product that runs in half precision, and nothing has widened it since."""
    found = values_of(program, node, frame)
    return bool(found) and all(_is_lowered(program, value) for value in found)


def _is_lowered(program: Program, value: Value) -> bool:
    made = value.whole if isinstance(value, Part) and value.key is None else value
    if not isinstance(made, Made) or not isinstance(made.node, ast.expr):
        return False
    step = operation_at(program, made.node, made.frame)
    if step is None:
        entered = callees(program, made.node, made.frame) if isinstance(made.node, ast.Call) else ()
        results = [(node, one) for one in entered if has_result(one) for node in one.scope.returns]
        return bool(results) and all(is_lowered(program, *result) for result in results)
    ends = [layer_row(program, one) for layer in step.layers for one in at_end(program, layer, -1)]
    if step.has("autocast") or (ends and all(row and "autocast" in row.tag_set for row in ends)):
        return runs_under_autocast(program, step.node)
    return bool(operands := _deciding(program, step)) and all(
        is_lowered(program, node, step.frame) for node in operands
    )


def _deciding(program: Program, step: Operation) -> list[ast.expr]:
    """The operands whose dtype the result has; none if autocast or a cast may choose another."""
    if isinstance(step.node, ast.BinOp) and step.name != "**":
        kinds = ((node, facts_of(program, node, step.frame, About.KIND).local) for node in step.positional)
        return [node for node, cases in kinds if any(case.kind is not Kind.NUMBER for case in cases)]
    is_kept = (
        step.has("view", "pointwise")
        and step.row.dtype == "input"
        and step.name not in named("autocast-widens")
    )
    return [step.input] if is_kept and step.input is not None else []
