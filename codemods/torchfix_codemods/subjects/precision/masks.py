"""What an attention mask can be, and what a cast of it has to allow for."""

import ast
from typing import NamedTuple

from torchfix_codemods.analysis.model import Frame, rank_in_source
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.claims import CERTAIN, Claim
from torchfix_codemods.facts.asking import Facts, facts_of
from torchfix_codemods.facts.cases import INSIDE, About, Case, Cases, Holds, Kind
from torchfix_codemods.facts.fate import derived, fate_of
from torchfix_codemods.facts.numbers import number_of
from torchfix_codemods.facts.operations import operation_at
from torchfix_codemods.facts.provenance import ingredients
from torchfix_codemods.subjects.precision.calls import Attention
from torchfix_codemods.syntax.index import Scope, last_name, parent
from torchfix_codemods.syntax.nodes import ancestors, brief
from torchfix_codemods.tables.rows import named

LARGEST_HALF = 65504
_RANGES = ("arange", "linspace")


class Mask(NamedTuple):
    node: ast.expr
    facts: Facts
    cases: Cases
    # The first fixed float dtype, and the first integer dtype, that reach the call uncast.
    fixed: Case | None
    integer: Case | None

    @property
    def is_cast(self) -> bool:
        """For some caller it takes the dtype of another tensor, or of the model."""
        return any(_is_cast(case) for case in self.cases)

    @property
    def additive(self) -> ast.AST | None:
        """Where a mask that is no bool got its dtype, cast afterwards or not."""
        found = facts_of(self.facts.program, self.node).until(lambda case: bool(case.dtype.origins))
        cases = (case for case in found if case.dtype.is_floating or _is_cast(case))
        return next(filter(None, map(origin_of, cases)), None)


def origin_of(case: Case | None) -> ast.AST | None:
    return min(case.dtype.origins, key=rank_in_source, default=None) if case else None


def _is_cast(case: Case) -> bool:
    return case.dtype.same_as is not None and not isinstance(case.dtype.same_as, ast.arg)


def has_dtype(case: Case) -> bool:
    """No caller would change its dtype."""
    is_output = case.dtype.same_as == "weights" and case.more & INSIDE
    return not case.may_be_tensor or bool(case.dtype.name) or (_is_cast(case) and not is_output)


def mask_of(program: Program, node: ast.expr) -> Mask:
    facts = facts_of(program, node, None, About.DTYPE)
    cases = tuple(facts.until(has_dtype))
    if any(case.may_be_tensor and case.dtype.name not in ("", "bool") for case in cases):
        # Only the whole walk knows what a mask was before a cast.
        cases = tuple(facts_of(program, node).until(has_dtype))
    tensors = [case for case in cases if case.may_be_tensor and case.dtype.name]
    # A cast on some paths of one caller excuses the mask: the test around it says when it is needed.
    cast = {(origin, _calls(case)) for case in cases if not case.dtype.name for origin in case.dtype.origins}
    cast |= {(origin, _calls(c)) for c in cases if c.dtype.name == "bool" for origin in c.dtype.origins}
    uncast = [
        case for case in tensors if not any((origin, _calls(case)) in cast for origin in case.dtype.origins)
    ]
    fixed = next((case for case in uncast if case.dtype.is_floating), None)
    return Mask(node, facts, cases, fixed, next((case for case in uncast if case.dtype.is_integer), None))


def _calls(case: Case) -> frozenset[object]:
    return frozenset(call for key, call in case.when if isinstance(key, Scope))


def fills_fit_half(program: Program, mask: Mask) -> Claim:
    """No finite value in it becomes -inf in half precision, which turns a row that is all masked into NaN."""
    found = CERTAIN
    for node, frame in ingredients(program, mask.node, None):
        is_limit = isinstance(node, ast.Attribute) and last_name(getattr(node.value, "func", node)) == "finfo"
        number = number_of(program, node) if isinstance(node, ast.Constant | ast.BinOp) else None
        if is_limit or LARGEST_HALF < abs(number or 0) < float("inf"):
            return Claim.of(False, f"`{brief(node)}` would become -inf")
        if (fill := _fill_value(program, node, frame)) and number_of(program, fill) is None:
            if not facts_of(program, fill, frame).ever(kind=Kind.TENSOR).is_probable:
                found &= Claim.possible(f"`{brief(fill)}` may be finite, and would become -inf")
    return found


def survives_rounding(program: Program, mask: Mask) -> Claim:
    """Half precision cannot tell far positions apart. Distances are small wherever they leave any weight."""
    nodes = [node for node, _ in ingredients(program, mask.node, None)]
    if any(isinstance(getattr(node, "op", None), ast.Sub) for node in nodes):
        return CERTAIN
    for call in (one for one in nodes if isinstance(one, ast.Call) and last_name(one.func) in _RANGES):
        is_compared = any(isinstance(one, ast.Compare) for one in ancestors(call))
        if not is_compared and (last_name(call.func) != "arange" or _is_scaled(program, call)):
            return Claim.possible(f"the positions from `{brief(call)}` would be rounded")
    return CERTAIN


def _is_scaled(program: Program, positions: ast.Call) -> bool:
    arrivals = fate_of(program, positions, None, derived).arrivals
    return any(one.operation and one.operation.name in ("*", "mul") for one in arrivals)


def _fill_value(program: Program, node: ast.AST, frame: Frame | None) -> ast.expr | None:
    if isinstance(node, ast.Assign):
        return node.value
    operation = operation_at(program, node, frame) if isinstance(node, ast.Call) else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        # As in `(1 - keep) * options["fill"]`.
        factors = (one for one in (node.right, node.left) if isinstance(one, ast.Subscript | ast.Attribute))
        return next(factors, None)
    is_fill = operation is not None and operation.has("fill") and not isinstance(parent(node), ast.Compare)
    return (operation.operand("value") or operation.operand("fill_value")) if operation and is_fill else None


def may_be_bias(program: Program, attention: Attention, mask: Mask) -> bool:
    """`CausalBias` and xformers' bias objects do not survive a cast, even a guarded one."""
    if any(case.value is Holds.BIAS for case in mask.cases):
        return True
    if all(case.kind is not Kind.UNKNOWN and case.dtype.name for case in mask.cases if case.may_be_tensor):
        return False
    is_xformers = attention.operation.dotted.startswith("xformers.")
    return is_xformers or any(program.project.matching(name, rb"^[^#]*%s") for name in sorted(named("bias")))


def has_negative_fill(program: Program, mask: Mask) -> bool:
    """An integer mask such as `(1 - keep) * -10000` is added to the scores; `.bool()` would invert it."""
    nodes = (node for node, _ in ingredients(program, mask.node, None) if isinstance(node, ast.UnaryOp))
    return any((number_of(program, node) or 0) <= -100 for node in nodes)
