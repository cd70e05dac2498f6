"""The device port's part for `.cuda()`, `.pin_memory()` and the tensor classes of `torch.cuda`."""

import ast
from collections.abc import Iterator
from functools import partial

from torchfix_codemods.kit import Context, Edits, Kind, brief, devices, edit, flows, libraries, syntax
from torchfix_codemods.rules.ports._gpu import CUDA, Site, Writer
from torchfix_codemods.rules.ports._names import is_index, otherwise

_DTYPES = CUDA["dtypes"]
_CLASSES = libraries.Names(f"torch.cuda.{inner}{name}" for name in _DTYPES for inner in ("", "sparse."))


def moves(context: Context) -> Iterator[Site]:
    program, module = context.program, context.module
    for call in module.calls.get("cuda", ()):
        # The project's own `cuda` method is ported in its body.
        if syntax.receiver_of(call) and not flows.callees(program, call, None):
            index = flows.argument(call, 0, "device") or syntax.keyword(call, "device_id")
            yield Site(call, f"`{brief(call)}` needs a GPU", partial(_moved, call, index), covers=index)
    for call in module.calls.get("pin_memory", ()):
        if (tensor := syntax.receiver_of(call)) and not flows.callees(program, call, None):
            yield Site(call, f"`{brief(call)}` needs a GPU", partial(skipped, call, tensor))
    for call in (call for found in module.calls.values() for call in found if call.keywords):
        pinned = syntax.keyword(call, "pin_memory")
        if (
            pinned
            and syntax.literal(pinned, bool)
            and (made := context.operation_at(call))
            and made.row.result == "tensor"
        ):
            yield Site(pinned, "pinned memory needs a GPU", partial(otherwise, pinned, "False"))


def skipped(call: ast.Call, unchanged: ast.expr, writer: Writer) -> Edits:
    """Without a GPU, the call is not made, and its operand stands in for its result."""
    statement = syntax.parent(call)
    targets = [syntax.path_of(one) for one in getattr(statement, "targets", ())]
    if (path := syntax.path_of(unchanged)) and (isinstance(statement, ast.Expr) or targets == [path]):
        if syntax.line_of(statement) != syntax.line_of(syntax.parent(statement)):
            return writer.only_on_gpu(statement)
    return writer.unless_cpu(call, unchanged)


def _moved(call: ast.Call, index: ast.expr | None, writer: Writer) -> Edits:
    context, receiver = writer.context, syntax.receiver_of(call)
    assert receiver is not None
    index = None if syntax.is_none(index) and not call.args and not call.keywords[1:] else index
    is_plain = len(call.args) < 2 and all(item.arg for item in call.keywords)
    # `to(None)` moves nothing, and `cuda(None)` does.
    if not is_plain or _may_be_own(context, receiver) or (index and not is_index(context, index, True)):
        return skipped(call, receiver, writer)
    renamed = edit.rename(call.func, "to")
    if index is not None:
        keyword = edit.as_written(index)
        renamed += edit.rename(keyword, "device") if getattr(keyword, "arg", "") == "device_id" else []
        return [*renamed, *writer.unless_cpu(index, writer.text("cpu"))]
    unset = [item for item in call.keywords if item.arg in ("device", "device_id")]
    device = _device_met(context, call) or writer.device
    return [*renamed, *edit.edit_arguments(call, remove=unset, insert=(0, device))]


def _may_be_own(context: Context, receiver: ast.expr) -> bool:
    """Its `cuda` or `to` may not be a tensor's or a model's, so that one cannot stand in for the other."""
    program = context.program
    if _is_storage(context, receiver):
        return True
    values = flows.objects_of(program, receiver, None)
    if any(isinstance(one, flows.Instance) and flows.method(program, one, "to") for one in values):
        return True
    if not program.project.matching("cuda", rb"^\s+def\s+%s\b"):
        return False
    is_seen = all(isinstance(one, flows.Instance) for one in values)
    return not is_seen and not context.facts_of(receiver).always(kind=(Kind.TENSOR, Kind.MODULE)).is_certain


def _is_storage(context: Context, node: ast.expr) -> bool:
    """As the function that is given for `map_location` receives."""
    if isinstance(node, ast.Call):
        return syntax.last_name(node.func) in ("storage", "untyped_storage")
    given = (one for load in context.operations("loads") if (one := load.operand("map_location")))
    values = (value for one in given for value in flows.values_of(context.program, one, None))
    return any(getattr(value, "scope", None) is syntax.scope_of(node) for value in values)


def _device_met(context: Context, call: ast.Call) -> str | None:
    """In a model, that of a tensor which had to be on the same GPU."""
    program = context.program
    for move, _ in devices.hard_coded(program) if syntax.method_around(call) else ():
        if move.node is call and move.input:
            if all(case.device.is_by_default for case in context.facts_of(move.input).local):
                met = devices.partners_of(program, move)
                sure = [
                    meeting for meeting in met if devices.shared_device(program, move, meeting).is_certain
                ]
                source = (
                    devices.device_at(program, call, sure, or_cpu=False, of_model=False) if sure else None
                )
                return source.code if source and source.claim.is_certain else None
    return None


def tensor_classes(context: Context) -> Iterator[Site]:
    for found in libraries.references(context.program, _CLASSES):
        if not _is_tested(found.node):
            yield Site(found.node, f"`{found.name}` needs a GPU", partial(_retyped, found.node, found.name))
    for node in ast.walk(context.module.tree):
        name = syntax.literal(node, str)
        if name and name in _CLASSES and not _is_tested(node):
            yield Site(node, f"`{name}` needs a GPU", partial(_retyped, node, name))


def _is_tested(node: ast.AST) -> bool:
    """Code that asks for the class, or looks something up by it, means that very class."""
    holder = syntax.parent(node)
    holder = syntax.parent(holder) if isinstance(holder, ast.Tuple | ast.List | ast.Set) else holder
    if isinstance(holder, ast.Compare) or syntax.last_name(getattr(holder, "func", holder)) == "isinstance":
        return not isinstance(syntax.statement_of(node), ast.Assert)
    return node in getattr(holder, "keys", ()) or isinstance(holder, ast.Expr | ast.arg | ast.JoinedStr)


def _retyped(node: ast.AST, name: str, writer: Writer) -> Edits:
    holder, on_cpu = syntax.parent(node), name.replace(".cuda", "")
    dtype = f"torch.{_DTYPES[libraries.last_part(name)]}"
    if isinstance(holder, ast.Call) and not holder.keywords and "sparse" not in name:
        function = syntax.last_name(holder.func)
        if holder.func is node and (factory := _factory(writer.context, holder)):
            options = {"dtype": writer.name(dtype), "device": writer.device}
            arguments: list[edit.Code] = [*holder.args]
            arguments += [edit.argument(value, key) for key, value in options.items()]
            return edit.replace(holder, edit.called(holder, writer.name(factory), arguments))
        if holder.args == [node] and function == "type" and syntax.receiver_of(holder):
            options = {"dtype": writer.name(dtype)}
            new = edit.edit_arguments(holder, [node], options, (0, writer.device))
            return [*edit.rename(holder.func, "to"), *new]
        if function == "set_default_tensor_type" and dtype == "torch.float32":
            if isinstance(syntax.parent(holder), ast.Expr):
                return writer.only_on_gpu(syntax.parent(holder))
    return writer.unless_cpu(
        node, writer.text(on_cpu) if isinstance(node, ast.Constant) else writer.name(on_cpu)
    )


def _factory(context: Context, call: ast.Call) -> str | None:
    """The function that means the same, where the arguments are seen to be sizes or to be data."""
    if not call.args or any(isinstance(node, ast.Starred) for node in call.args):
        return None
    first = call.args[0]
    if len(call.args) > 1 or is_index(context, first):
        return "torch.empty"
    return "torch.tensor" if isinstance(first, ast.List | ast.ListComp | ast.Tuple) else None
