"""Finding code that names the right device at a given place, and what that code relies on."""

import ast
from bisect import bisect
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from torchfix_codemods.analysis.callers import callers_of
from torchfix_codemods.analysis.model import Frame
from torchfix_codemods.analysis.parameters import named_parameters
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.search import NAMES_DEVICE
from torchfix_codemods.claims import CERTAIN, Claim
from torchfix_codemods.facts.asking import device_facts
from torchfix_codemods.facts.cases import OWN_MODEL, Case, Cases, Kind, Where
from torchfix_codemods.facts.clashes import Contact, Meeting
from torchfix_codemods.facts.models import is_lightning, own_model_class
from torchfix_codemods.facts.operations import Spelling, operation_taking
from torchfix_codemods.subjects.device.choices import destination
from torchfix_codemods.subjects.device.model_sources import ModelSources
from torchfix_codemods.subjects.device.naming import (
    Source,
    code_of,
    is_available,
    is_optional_at,
    is_set_later,
    is_used_on_any_machine,
    quoted,
)
from torchfix_codemods.subjects.device.partners import is_placed
from torchfix_codemods.subjects.models.compilers import is_not_compiled
from torchfix_codemods.subjects.models.weights import (
    is_never_used,
    moves_as_one,
)
from torchfix_codemods.syntax.definitions import defining_scope, definitions, reaching, reads
from torchfix_codemods.syntax.index import last_name, module_of, parent, scope_of
from torchfix_codemods.syntax.nodes import (
    contains,
    is_self,
    line_of,
    literal,
    path_of,
    position,
    receiver_of,
    root_of,
    statement_of,
)
from torchfix_codemods.syntax.paths import runs_whenever
from torchfix_codemods.tables.rows import SHARES_DEVICE

_MAX_CANDIDATES = 60
_NEAR_READS = 150
_OTHER_DEVICES = {
    "cuda": rb"^[^#]*\b%s(?::|\(\s*[^)\s]|\.is_available)",
    **dict.fromkeys(["mps", "xpu", "npu"], NAMES_DEVICE),
}


def device_at(
    program: Program,
    at: ast.expr,
    meetings: Sequence[Meeting],
    *,
    or_cpu: bool = True,
    of_model: bool = False,
    before: ast.AST | None = None,
) -> Source | None:
    """The best name for the device of what the tensor meets, valid where `at` stands.

    `or_cpu` allows code that gives None for a caller whose argument is no tensor. `of_model` allows only
    the device of the model whose code this is. `before` rules out the variables that are assigned in it.
    """
    best = None
    search = _Search(program, at, meetings, or_cpu)
    for source in search.models.own_device() if of_model else search.sources():
        names = {node.id for node in ast.walk(ast.parse(source.code)) if isinstance(node, ast.Name)}
        bindings = (one for name in names for one in scope_of(at).bindings.get(name, ()))
        if before is not None and any(contains(before, one) for one in bindings):
            continue
        if is_set_later(program, at, source.code):
            continue
        source = source._replace(claim=source.claim & is_used_on_any_machine(program, at, source.code))
        if source.claim.is_certain or source.claim.risk:
            return source
        if not source.claim.is_false and (
            best is None or (source.claim.is_likely and not best.claim.is_likely)
        ):
            best = source
    return best


def named_gpu(program: Program, at: ast.AST, meetings: Sequence[Meeting]) -> Source | None:
    """For a project that sends all that the tensor meets to the current GPU, and knows no other device."""
    found = (device_facts(program, one.partner, one.frame).until(is_placed) for one in meetings)
    if not all(case.device.where is Where.GPU for cases in found for case in cases):
        return None
    has_choice = any(program.project.matching(word, pattern) for word, pattern in _OTHER_DEVICES.items())
    modules = {module_of(at), *(module_of(one.partner) for one in meetings)}
    moves = [call for module in modules for call in module.calls.get("cuda", ())]
    is_optional = any(is_optional_at(move, at) for move in moves)
    return Source(
        quoted(at, "cuda"),
        Claim.shown(not (has_choice or is_optional), "the project also uses other devices"),
    )


class _Search:
    def __init__(self, program: Program, at: ast.expr, meetings: Sequence[Meeting], or_cpu: bool) -> None:
        self.program, self.at, self.meetings, self.or_cpu = program, at, meetings, or_cpu
        self.cls = own_model_class(program, at)
        partners = (one for one in meetings if one.contact is not Contact.COLLECTIVE)
        # For each partner, the things that are on its device in all of its cases.
        self.wanted = [_anchors(device_facts(program, one.partner, one.frame).local) for one in partners]
        self.models = ModelSources(program, at, any(OWN_MODEL in anchors for anchors in self.wanted))

    def sources(self) -> Iterator[Source]:
        """The plainest first."""
        is_lightning_code = self.cls is not None and is_lightning(self.program, self.cls)
        if is_lightning_code:
            yield from self.models.live_device()
        reads = self._reads()
        # A plain module has no `.device`.
        models = {path_of(one.partner) for one in self.meetings if one.contact is Contact.LAYER}
        values = [read for read in reads if path_of(read) not in models]
        for read in values:
            yield from self._from_read(read)
        if not is_lightning_code:
            yield from self.models.live_device()
        yield from self._from_variables()
        for meeting in self.meetings:
            yield from (
                self.models.from_layer(meeting)
                if meeting.contact is Contact.LAYER
                else self._from_owner(meeting)
            )
        yield from self.models.from_own_weights()
        if self.meetings and not self.wanted:
            yield from self._from_parameters()
        for read in reads:
            use = operation_taking(self.program, read, None)
            if (
                use
                and use.has("weights-of")
                and runs_whenever(read, self.at)
                and self._agrees(read).is_certain
            ):
                yield self.models.first_parameter(read, None, CERTAIN)
        for read in values if self.or_cpu else ():
            yield from self._guarded(read)

    def _reads(self) -> list[ast.expr]:
        """The function's reads of variables and attributes, those in and near the partners first."""
        partners = [one.partner for one in self.meetings]
        names = _reads_around(self.at, partners)
        found: list[ast.expr] = [
            node for node in partners if path_of(node) and not isinstance(node, ast.Name)
        ]
        for name in names:
            holder = parent(name)
            is_plain = (
                isinstance(holder, ast.Attribute) and getattr(parent(holder), "func", None) is not holder
            )
            if (
                is_plain
                and isinstance(holder, ast.Attribute)
                and (is_self(name) or self._names_device(holder))
            ):
                found += [holder] if isinstance(holder.ctx, ast.Load) else []
            is_variable = all(isinstance(one, ast.Name | ast.arg) for one in definitions(name))
            if not is_self(name) and (is_variable or self._names_device(name)):
                found.append(name)

        def distance(node: ast.expr) -> tuple[object, ...]:
            inside = any(contains(partner, node) for partner in partners)
            return (
                node not in partners,
                not inside,
                not contains(self.at, node),
                abs(line_of(node) - line_of(self.at)),
                position(node),
            )

        nearest = sorted(dict.fromkeys(found), key=distance)[:_MAX_CANDIDATES]
        return [node for node in nearest if is_available(node, self.at)]

    def _names_device(self, node: ast.expr) -> bool:
        use = operation_taking(self.program, node, None)
        return use is not None and destination(use) is node

    def _frames(self) -> list[Frame | None]:
        """If the tensor meets its partner in a caller, the function is read for that call."""
        if all(one.frame is not None or scope_of(one.partner) is scope_of(self.at) for one in self.meetings):
            if all(one.starts_at(self.at) for one in self.meetings):
                return [None]
        scope = scope_of(self.at)
        return [None, *(callers_of(self.program, scope).frames if scope.is_function else ())]

    def _agrees(self, read: ast.expr) -> Claim:
        """It is on the device of what the tensor meets."""
        for frame in self._frames():
            anchors = _anchors(device_facts(self.program, read, frame).local)
            if shared := frozenset().union(*(anchors & wanted for wanted in self.wanted)):
                return moves_as_one(self.program, self.cls) if self.cls and shared == {OWN_MODEL} else CERTAIN
        local = device_facts(self.program, read).local
        is_placed = all(case.device.is_accelerator for case in local if case.kind is not Kind.NONE)
        if not self.wanted and self.meetings and is_placed and self._is_in_collective(read):
            return CERTAIN
        if not self.wanted and self.meetings and self._names_device(read):
            if device_facts(self.program, read).ever(kind=Kind.DEVICE, device=Where.GPU).is_certain:
                return CERTAIN
        doubt = "nothing shows that this is the device on which the tensor is needed"
        return (
            Claim.possible(doubt)
            if is_placed or (self._names_device(read) and not _is_cpu(local))
            else Claim.of(False)
        )

    def _is_in_collective(self, read: ast.expr) -> bool:
        return any(contains(one.partner, read) for one in self.meetings)

    def _from_read(self, read: ast.expr) -> Iterator[Source]:
        facts = device_facts(self.program, read)
        if not runs_whenever(read, self.at) or not (
            self._names_device(read) or all(map(_may_give_device, facts.local))
        ):
            return
        if (agrees := self._agrees(read)).is_false:
            return
        if self._names_device(read) and facts.ever(kind=(Kind.TENSOR, Kind.DTYPE)).is_probable is False:
            # A device that a plain module keeps for itself goes stale when the model moves.
            if agrees.is_certain or not (self.cls and is_self(root_of(read))):
                yield Source(code_of(read), agrees & self._is_device(read))
        elif any(case.kind in (Kind.TENSOR, Kind.SHAPED) for case in facts.local) or agrees.is_certain:
            is_scalar = any(
                case.rank == 0 and case.device.where is Where.CPU for case in facts.until(is_placed)
            )
            if not is_scalar and not all(case.device.is_by_default for case in facts.local):
                yield Source(
                    f"{code_of(read)}.device",
                    agrees & facts.always(kind=Kind.TENSOR) & self._is_no_weight(facts.local),
                )

    def _is_device(self, read: ast.expr) -> Claim:
        """`.to(name)` also takes a dtype or a tensor, and `device=name` does not."""
        use = operation_taking(self.program, read, None)
        if use is not None and read not in use.all_of("targets"):
            return CERTAIN
        return (
            device_facts(self.program, read)
            .always(kind=(Kind.DEVICE, Kind.TEXT, Kind.NUMBER, Kind.NONE))
            .otherwise(f"`{code_of(read)}` may be a dtype or a tensor, and no device")
        )

    def _is_no_weight(self, cases: Cases) -> Claim:
        is_weight = any(case.value is not None for case in cases)
        return is_never_used(self.program, "moves-weights") if is_weight else CERTAIN

    def _guarded(self, read: ast.expr) -> Iterator[Source]:
        facts = device_facts(self.program, read)
        if not all(_may_give_device(case) or case.kind is Kind.NUMBER for case in facts.local):
            return
        is_container = facts.ever(kind=(Kind.SEQUENCE, Kind.MAPPING, Kind.OBJECT, Kind.MODULE)).is_probable
        use = operation_taking(self.program, read, None)
        # A record, such as a model's output, has no `device`, and the guard would hide that.
        is_container |= isinstance(holder := parent(read), ast.Attribute) and use is None
        is_container |= literal(getattr(holder, "slice", None), str) is not None
        is_operand = use is not None and (slot := use.slot_of(read)) and slot.role in SHARES_DEVICE
        is_seen = is_operand or any(case.kind in (Kind.TENSOR, Kind.SHAPED) for case in facts.local)
        is_seen = is_seen or any(read is one.partner for one in self.meetings)
        if is_seen and not is_container and self._agrees(read).is_certain:
            if defining_scope("getattr", scope_of(self.at)) is None:
                code = f"getattr({code_of(read)}, {quoted(self.at, 'device')}, None)"
                yield Source(code, is_not_compiled(self.program, self.at) & self._covers_all(read))

    def _covers_all(self, read: ast.expr) -> Claim:
        """Where it is no tensor, the new one stays on the CPU, so it must meet nothing else."""
        anchors = frozenset().union(
            *(_anchors(device_facts(self.program, read, one).local) for one in self._frames())
        )
        is_optional = device_facts(self.program, read).ever(kind=(Kind.NONE, Kind.NUMBER)).is_probable
        return Claim.of(not is_optional or all(anchors & wanted for wanted in self.wanted))

    def _from_variables(self) -> Iterator[Source]:
        """A variable of the function or of the module that all the partners were sent to."""
        scope = scope_of(self.at)
        partners = (one for one in self.meetings if one.contact is not Contact.COLLECTIVE)
        found = [device_facts(self.program, one.partner, one.frame) for one in partners]
        anchors = [_anchors(one.local) | _anchors(tuple(one.until(is_placed))) for one in found]
        named = (one for one in frozenset().union(*anchors) if isinstance(one, ast.Name | ast.arg))
        for binding in sorted(named, key=position):
            name, home = last_name(binding) or binding.arg, scope_of(binding)  # type: ignore[union-attr]
            if defining_scope(name, scope) is not home:
                continue
            if home is scope:
                is_set = reaching(name, self.at) == ((binding,), False)
            else:
                is_set = home.bindings[name] == [binding] and parent(statement_of(binding)) is home.node
                is_set &= home.outer is None and position(binding) < position(self.at)
            kind = device_facts(self.program, binding).always(kind=(Kind.DEVICE, Kind.TEXT))
            if is_set and (kind.is_certain or self._is_sent_to(binding, name)):
                yield Source(name, kind.otherwise(f"`{name}` may be a dtype or a tensor, and no device"))

    def _is_sent_to(self, binding: ast.AST, name: str) -> bool:
        return any(map(self._names_device, reads(binding, name)))

    def _from_parameters(self) -> Iterator[Source]:
        """For a collective, any GPU that the callers pass will do."""
        for parameter in named_parameters(scope_of(self.at)) if scope_of(self.at).is_function else ():
            if reaching(parameter.arg, self.at).bindings != (parameter,):
                continue
            facts = device_facts(self.program, parameter)
            for kind, code in ((Kind.DEVICE, parameter.arg), (Kind.TENSOR, f"{parameter.arg}.device")):
                if facts.ever(kind=kind, device=Where.GPU).is_probable:
                    yield Source(code, facts.always(kind=kind))

    def _from_owner(self, meeting: Meeting) -> Iterator[Source]:
        """The `accelerator` of `accelerator.gather(x)`."""
        operation = meeting.arrival.operation
        if meeting.contact is Contact.COLLECTIVE and operation and operation.spelling is Spelling.METHOD:
            if (owner := receiver_of(operation.call)) and is_available(owner, self.at):
                if scope_of(owner) is not scope_of(self.at) or runs_whenever(owner, self.at):
                    yield Source(f"{code_of(owner)}.device", CERTAIN)


def _reads_around(at: ast.expr, partners: list[ast.expr]) -> list[ast.Name]:
    """The reads in its function; in a very long one, only those near these expressions."""
    scope = scope_of(at)
    if "reads in order" not in scope.memo:
        scope.memo["reads in order"] = sorted(chain.from_iterable(scope.loads.values()), key=position)
    listed: list[ast.Name] = scope.memo["reads in order"]
    near = (bisect(listed, position(one), key=position) for one in (at, *partners) if scope_of(one) is scope)
    return list(dict.fromkeys(one for i in near for one in listed[max(0, i - _NEAR_READS) : i + _NEAR_READS]))


def _may_give_device(case: Case) -> bool:
    return case.may_be_tensor or case.kind is Kind.NONE


def _is_cpu(cases: Cases) -> bool:
    return all(case.device.where is Where.CPU for case in cases)


def _anchors(cases: Cases) -> frozenset[Hashable]:
    """What is on the same device in every case that is a tensor off the CPU."""
    placed = [
        case.device.same_as
        for case in cases
        if case.kind not in (Kind.NONE, Kind.NUMBER) or case.device.is_accelerator
    ]
    off_cpu = [
        case.device.same_as
        for case in cases
        if case.device.where is not Where.CPU and case.device.same_as in placed
    ]
    listed = off_cpu or placed
    return listed[0].intersection(*listed[1:]) if listed else frozenset()
