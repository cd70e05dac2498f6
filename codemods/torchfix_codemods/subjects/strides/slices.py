"""What indexing does to a layout."""

import ast

from torchfix_codemods.analysis.program import Program
from torchfix_codemods.facts.asking import facts_of
from torchfix_codemods.facts.cases import About, Kind
from torchfix_codemods.facts.operations import Operation
from torchfix_codemods.subjects.strides.layout import ANY, Layout, Start
from torchfix_codemods.syntax.nodes import is_none, literal


def sliced(program: Program, step: Operation, before: Layout) -> Layout:
    indices = step.all_of("indices")
    dots = next((at for at, one in enumerate(indices) if getattr(one, "value", None) is ...), len(indices))
    count = sum(not is_none(one) for one in indices) - (dots < len(indices))
    if _is_window(step.positional[0]):
        return ANY
    before = before.marked(None, count, False)
    for part, direction in ((indices[:dots], 1), (indices[:dots:-1], -1)):
        axis = min(direction, 0)
        for index in part:
            cause = step.node if axis else None
            if isinstance(index, ast.Slice):
                if index.step is not None:
                    if (literal(index.step, int) or 0) < 2:
                        return ANY
                    before = before.then(step.node, "skip", axis)
                elif _is_bound(index.lower) or _is_bound(index.upper):
                    before = before.then(cause, "one" if _has_one_item(index) else "cut", axis)
            elif is_none(index):
                before = before.then(None, "add", axis)
            elif facts_of(program, index, step.frame, About.KIND).always(kind=Kind.NUMBER).is_certain:
                before = _ranked(program, step, before).then(cause, "pick", axis)
                continue
            else:
                return ANY
            axis += direction
    return before


def _is_window(tensor: ast.expr) -> bool:
    """`tokens[:, i * n : (i + 1) * n]`. Text that is read in such windows is one long row."""
    match tensor:
        case ast.Subscript(slice=ast.Tuple([ast.Slice(), ast.Slice(ast.BinOp(op=ast.Mult()), ast.BinOp())])):
            return True
    return False


def _ranked(program: Program, step: Operation, before: Layout) -> Layout:
    """Whether a pick leaves gaps depends on the axes that follow it."""
    if before.steps or before.labels or before.start is Start.ANY:
        return before
    cases = facts_of(program, step.positional[0], step.frame).cases
    ranks = {case.rank or 0 for case in cases}
    return before.marked(None, max(ranks), True) if len(ranks) == 1 and max(ranks) > 0 else before


def _is_bound(bound: ast.expr | None) -> bool:
    return bound is not None and not is_none(bound) and literal(bound, int) != 0


def _has_one_item(index: ast.Slice) -> bool:
    """As in `[:1]`, `[-1:]`, `[2:3]` and `[i : i + 1]`."""
    lower, upper = (ast.unparse(one) if one else "0" for one in (index.lower, index.upper))
    first, last = (literal(one, int) if one else 0 for one in (index.lower, index.upper))
    if first is not None and last is not None:
        return last - first == 1
    return upper == f"{lower} + 1" or lower == f"{upper} - 1"
