"""Signs, short of a clash, that a new tensor was meant for the device."""

import ast
from collections.abc import Iterator

from torchfix_codemods.analysis.callers import callers_of
from torchfix_codemods.analysis.parameters import argument_for, named_parameters
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.claims import Claim
from torchfix_codemods.facts.asking import device_facts, facts_of
from torchfix_codemods.facts.cases import Case, Kind, Where
from torchfix_codemods.facts.clashes import Contact, Meeting
from torchfix_codemods.facts.fate import Arrival
from torchfix_codemods.facts.models import own_model_class
from torchfix_codemods.facts.names import called
from torchfix_codemods.facts.operations import Operation, operation_at, operation_taking
from torchfix_codemods.facts.provenance import ingredients
from torchfix_codemods.subjects.device.choices import destination
from torchfix_codemods.subjects.device.habits import knows_of_devices, places_its_tensors
from torchfix_codemods.subjects.device.partners import is_on_gpu
from torchfix_codemods.subjects.device.records import SHAPED, Clash, Journey
from torchfix_codemods.syntax.definitions import definitions, is_parameter, reads
from torchfix_codemods.syntax.index import Scope, last_name, parent, scope_of
from torchfix_codemods.syntax.nodes import (
    arguments_of,
    brief,
    is_self,
    method_called_on,
    path_of,
    receiver_of,
    self_parameter,
    statement_of,
    stored_targets,
)
from torchfix_codemods.tables.rows import Role, named


def sign_of_gpu(program: Program, factory: Operation, journey: Journey, is_output: bool) -> str | None:
    """It leaves a model, or a function that puts its other tensors on a device. The result is the doubt."""
    scope, in_model = scope_of(factory.call), own_model_class(program, factory.call) is not None
    leaves = any(_is_result(use.node) for use in journey.fate.escapes)
    unseen = [node for node in journey.doubts if isinstance(node, ast.Call) and scope_of(node) is scope]
    # Random inputs are what a model is tried out with, wherever it is.
    unseen = [] if factory.has("random") else unseen
    for call in _with_device_inputs(program, scope, journey):
        return f"what `{brief(call)}` needs cannot be seen"
    if not (journey.fate.escapes or unseen):
        return None
    operations = filter(None, (operation_at(program, call) for call in scope.calls))
    targets = [
        node
        for one in operations
        if one.has("move", "factory") and isinstance(node := destination(one), ast.Name)
    ]
    devices = [
        node for node in targets if any(_may_name_gpu(case) for case in device_facts(program, node).local)
    ]
    # `as_tensor` leaves a tensor where it is.
    is_odd_one = not factory.has("view") and places_its_tensors(program, scope)
    is_meant = leaves and (is_odd_one or any(map(is_parameter, devices)))
    is_meant = is_meant and not _collects_numbers(program, factory, journey)
    # One that also goes to unseen code may be there to collect numbers for the CPU.
    is_result = journey.is_filled and not journey.fate.unseen_calls()
    if (is_output and in_model and not journey.doubts) or is_meant or (leaves and is_result):
        return "callers may rely on getting a CPU tensor"
    unseen = [
        call
        for call in unseen
        if not any(c.device.where is Where.CPU for c in device_facts(program, call.func).local)
    ]
    own = [call for call in unseen if _is_own_call(call)] if in_model else []
    models = [call for call in unseen if isinstance(call.func, ast.Name) and not called(program, call)]
    # A model that places its other tensors hands this one to a library that computes.
    found = own or (unseen if in_model and is_odd_one else models if devices or is_odd_one else [])
    return f"what `{brief(found[0])}` needs cannot be seen" if found else None


def _is_own_call(call: ast.Call) -> bool:
    owner = receiver_of(call)
    return is_self(owner) or (isinstance(owner, ast.Call) and last_name(owner.func) == "super")


def _is_result(node: ast.expr) -> bool:
    return isinstance(statement_of(node), ast.Return) or isinstance(parent(node), ast.Yield)


def _with_device_inputs(program: Program, scope: Scope, journey: Journey) -> Iterator[ast.Call]:
    """The unseen calls that compute something from it: among named inputs, or beside a device tensor."""
    for arrival in journey.fate.arrivals:
        call = arrival.unseen_call
        if call is None or scope_of(call) is not scope or isinstance(parent(call), ast.Expr):
            continue
        if arrival.node not in arguments_of(call) or not knows_of_devices(program, scope):
            continue
        others = (one for one in arguments_of(call) if one is not arrival.node)
        cases = (case for one in others for case in device_facts(program, one, arrival.frame).local)
        is_spread = isinstance(holder := parent(arrival.node), ast.keyword) and holder.arg is None
        is_beside = any(case.kind in SHAPED and case.device.is_accelerator for case in cases)
        # A method of some object, such as a noise scheduler's, often moves its arguments itself.
        names = called(program, call, arrival.frame)
        if (is_spread or (is_beside and names)) and not any(name.startswith("builtins.") for name in names):
            yield call


def is_filed(program: Program, factory: Operation, journey: Journey) -> bool:
    """It is stored where its readers are not followed, as by `layer.cache[name] = x` or `layer.state = x`."""
    if any(isinstance(one, ast.Attribute) for one in getattr(parent(factory.call), "targets", ())):
        return True
    stores = (one for one in journey.fate.arrivals if one.operation and one.operation.name == "[]=")
    tables = (
        device_facts(program, one.operation.positional[0], one.frame) for one in stores if one.operation
    )
    return any(case.kind is Kind.UNKNOWN for facts in tables for case in facts.local)


def adds_up(program: Program, factory: Operation, journey: Journey) -> Clash | None:
    """It is a total, in code that minds devices, to which `+=` adds what unseen code has computed."""
    scope = scope_of(factory.call)
    for arrival in journey.fate.arrivals:
        step = parent(arrival.node)
        if not isinstance(step, ast.AugAssign) or step.target is not arrival.node or arrival.keys:
            continue
        if scope_of(step) is not scope or step.value not in journey.doubts:
            continue
        if not (own_model_class(program, step) or knows_of_devices(program, scope)):
            return None
        cases = device_facts(program, step.value).local
        calls = [node for node, _ in ingredients(program, step.value, None) if isinstance(node, ast.Call)]
        steps = [operation_at(program, call) for call in calls]
        is_free = all(case.may_be_tensor and case.device.where is not Where.CPU for case in cases)
        if is_free and None in steps:
            doubt = Claim.likely(f"`{brief(step.value)}` is taken to be where this code puts other tensors")
            return Clash(Meeting(Contact.TENSOR, arrival, step.value, None), doubt)
    return None


def _collects_numbers(program: Program, factory: Operation, journey: Journey) -> bool:
    """It may hold what its function reads off, as by `.item()`. Only the inputs then need the device."""
    steps = (
        one.operation for one in journey.fate.arrivals if one.operation and one.node is one.operation.input
    )
    if not (factory.has("converts") or any(one.is_in_place or one.name == "[]=" for one in steps)):
        return False
    reading = (
        call for call in scope_of(factory.call).calls if last_name(call.func) in named("reads-numbers")
    )
    return any(operation_at(program, call) for call in reading)


def _may_name_gpu(case: Case) -> bool:
    return case.kind in (Kind.UNKNOWN, Kind.DEVICE, Kind.TEXT) and case.device.where is not Where.CPU


def follows_dtype(program: Program, factory: Operation) -> Clash | None:
    """As in `torch.zeros(n, dtype=x.dtype)`."""
    for given in factory.in_role(Role.DTYPE):
        for node in _written_as(given):
            if isinstance(node, ast.Attribute) and node.attr == "dtype" and not is_self(node.value):
                meeting = Meeting(
                    Contact.DTYPE, Arrival(factory.call, None, (), None, None), node.value, None, True
                )
                if (claim := is_on_gpu(program, meeting, True)).is_probable:
                    return Clash(meeting, claim)
    return None


def _written_as(node: ast.expr) -> Iterator[ast.AST]:
    """The expression, or what its variable was given; of a choice, both sides."""
    values = filter(None, map(_given_to, definitions(node))) if isinstance(node, ast.Name) else [node]
    for value in values:
        yield from (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,)


def _given_to(binding: ast.AST) -> ast.expr | None:
    holder = parent(binding)
    if isinstance(holder, ast.Tuple) and isinstance(value := _given_to(holder), ast.Tuple):
        return next(iter(value.elts[holder.elts.index(binding) :]), None)  # type: ignore[arg-type]
    return holder.value if isinstance(holder, ast.Assign | ast.AnnAssign) else None


def ignored_device(program: Program, factory: Operation, journey: Journey) -> ast.arg | None:
    """The parameter that tells the function where its result belongs, if that result is this tensor."""
    function = scope_of(factory.call)
    parameters = named_parameters(function) if function.is_function else ()
    told = [one for one in parameters if _names_device(program, one, one.arg)]
    unused = [one for one in parameters if one is not self_parameter(function) and not reads(one, one.arg)]
    results = (
        one for node in function.returns for one in (node.elts if isinstance(node, ast.Tuple) else [node])
    )
    returned = (case for node in results for case in device_facts(program, node).local)
    if not (told or unused) or not any(
        one.device.is_by_default and factory.call in one.device.made_by for one in returned
    ):
        return None
    if _collects_numbers(program, factory, journey):
        return None
    devices = told or [one for one in unused if _is_given_a_device(program, one)]
    return devices[0] if len(devices) == 1 else None


def _is_given_a_device(program: Program, parameter: ast.arg) -> bool:
    """Or something that a caller sends tensors to."""
    if facts_of(program, parameter).ever(kind=Kind.DEVICE).is_probable:
        return True
    given = filter(
        None, (argument_for(parameter, one) for one in callers_of(program, scope_of(parameter)).frames)
    )
    names = (node for node in given if isinstance(node, ast.Name))
    return any(_names_device(program, one, node.id) for node in names for one in definitions(node))


def _names_device(program: Program, binding: ast.AST, name: str) -> bool:
    given = (read for read in reads(binding, name) if isinstance(parent(read), ast.keyword | ast.Call))
    uses = ((read, operation_taking(program, read, None)) for read in given)
    return any(use and read in use.in_role(Role.DEVICE) for read, use in uses)


def stands_in(program: Program, factory: ast.Call) -> Clash | None:
    """Other paths use a device tensor where this one uses the factory's, as for an empty batch."""
    node: ast.expr = factory
    while call := method_called_on(node):
        node = call
    # `x = torch.tensor(x)` is for an `x` that is no tensor.
    converted = {path_of(data) for data in factory.args[:1]} - {None}
    if converted & set(map(path_of, stored_targets(statement_of(node)))):
        return None
    for other in (other for other in _alternatives(node) if path_of(other) not in converted):
        meeting = Meeting(Contact.INSTEAD, Arrival(factory, None, (), None, None), other, None)
        if (claim := is_on_gpu(program, meeting, True)).is_probable:
            return Clash(meeting, claim)
    return None


def _alternatives(node: ast.expr) -> Iterator[ast.expr]:
    match holder := parent(node):
        case ast.IfExp() if node is not holder.test:
            yield holder.orelse if node is holder.body else holder.body
        case ast.Return():
            yield from (other for other in scope_of(node).returns if other is not node)
        case ast.Assign():
            for target in _names(holder):
                for read in reads(target, target.id):
                    yield from _other_values(read, target)
        case ast.List(elts=[_]):
            yield from _items_put_in(holder)
        case ast.ListComp() if node is holder.elt:
            yield from _items_put_in(holder)


def _names(statement: ast.AST) -> list[ast.Name]:
    return [target for target in stored_targets(statement) if isinstance(target, ast.Name)]


def _other_values(read: ast.Name, own: ast.Name) -> Iterator[ast.expr]:
    for binding in definitions(read):
        if isinstance(binding, ast.arg):
            yield from [other for other in reads(binding, read.id) if definitions(other) == (binding,)][:1]
        elif binding is not own and isinstance(statement := parent(binding), ast.Assign):
            yield statement.value


def _items_put_in(display: ast.expr) -> Iterator[ast.expr]:
    """What replaces the placeholders of `[x] * n`, or of a comprehension."""
    holder = parent(display)
    for target in _names(parent(holder) if isinstance(holder, ast.BinOp) else holder):
        for read in reads(target, target.id):
            item = parent(read)
            if isinstance(item, ast.Subscript) and isinstance(store := parent(item), ast.Assign):
                if item in store.targets and item.value is read:
                    yield store.value
