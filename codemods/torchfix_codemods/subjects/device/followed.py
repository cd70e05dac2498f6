"""What decides where a move goes: another tensor, a model, or a setting."""

import ast
from collections.abc import Iterator

from torchfix_codemods.analysis.model import Frame
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.facts.asking import device_facts
from torchfix_codemods.facts.cases import Basis, Holds, Kind
from torchfix_codemods.facts.operations import operation_at
from torchfix_codemods.facts.provenance import influences, ingredients
from torchfix_codemods.subjects.device.choices import destination
from torchfix_codemods.syntax.conditions import Condition, guards
from torchfix_codemods.syntax.index import last_name, parent
from torchfix_codemods.syntax.nodes import is_self, statement_of
from torchfix_codemods.tables.rows import named

_NEAREST = 20


def followed_by(program: Program, node: ast.expr, frame: Frame | None) -> list[ast.expr]:
    """What the moves on its way go by, as the `weight` of `x.to(weight.device)` and of `x.to(weight)`."""
    return [one for one, _ in _followed(program, node, frame)]


def only_follows(program: Program, node: ast.expr, frame: Frame | None) -> bool:
    """One of those is a tensor or a dtype, unlike the `args` of `x.to(args.device)`."""
    for one, inner in _followed(program, node, frame):
        if any(last_name(part) in named("lists-parameters") | {"weight", "bias"} for part in ast.walk(one)):
            return True
        for case in device_facts(program, one, inner).cases:
            is_tensor = case.basis is Basis.SOURCE or case.value is Holds.REGISTERED
            if case.kind is Kind.DTYPE or (case.kind is Kind.TENSOR and is_tensor):
                return True
    return False


def _followed(
    program: Program, node: ast.expr, frame: Frame | None
) -> Iterator[tuple[ast.expr, Frame | None]]:
    calls = ((one, inner) for one, inner in ingredients(program, node, frame) if isinstance(one, ast.Call))
    moves = (operation_at(program, *one) for one in calls if last_name(one[0].func) in named("move"))
    for move in filter(None, moves):
        if target := destination(move):
            yield target, move.frame
            for one, inner in influences(program, target, move.frame)[:_NEAREST]:
                if isinstance(one, ast.Attribute) and one.attr == "device" and not is_self(one.value):
                    yield one.value, inner


def moves_behind(program: Program, tensor: ast.expr, frame: Frame | None) -> list[ast.Call]:
    """The moves among the calls that it is computed from."""
    calls = (one for one, _ in ingredients(program, tensor, frame) if isinstance(one, ast.Call))
    return [one for one in calls if last_name(one.func) in named("move")]


def is_apart_from_device(program: Program, test: Condition, tensor: ast.expr, frame: Frame | None) -> bool:
    """The tensor is moved whatever the test says, and to a device that the test has no part in choosing."""
    moves = moves_behind(program, tensor, frame)
    if not all(set(guards(one)) <= {*guards(tensor), test, test.opposite} for one in moves):
        return False
    targets = _followed(program, tensor, frame)
    chosen_by = {name for one, inner in targets for name in _settings(program, one, inner)}
    return chosen_by.isdisjoint(_settings(program, test.test, None))


def moves_only_under(program: Program, test: Condition, tensor: ast.expr, frame: Frame | None) -> bool:
    moves = moves_behind(program, tensor, frame)
    return bool(moves) and all(test in guards(one) for one in moves)


def _settings(program: Program, node: ast.expr, frame: Frame | None) -> set[str]:
    """The last names of the variables and attributes that decide it."""
    found = [one for one, _ in influences(program, node, frame)]
    around = set(guards(node)) | set(guards(statement_of(node)))
    tests = (test.test for one in found for test in guards(one) if test not in around)
    found += [part for test in tests for part in ast.walk(test)]
    paths = (one for one in found if isinstance(one, ast.Name | ast.Attribute))
    ends = (
        one
        for one in paths
        if not isinstance(holder := parent(one), ast.Attribute) and getattr(holder, "func", None) is not one
    )
    return {last_name(one) for one in ends} - {"__name__"}
