import ast
import builtins
from collections.abc import Iterator
from functools import partial

from torchfix_codemods.analysis.callers import attribute_reads, family
from torchfix_codemods.analysis.classes import lineage
from torchfix_codemods.analysis.containers import holders
from torchfix_codemods.analysis.index import Scope, last_name, module_of, parent, scope_of
from torchfix_codemods.analysis.model import Instance, Made, Value, Values, call_of, distinct
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.syntax import (
    arguments_of,
    brief,
    call_taking,
    is_self,
    literal,
    method_around,
    method_called_on,
    path_of,
    position,
    self_parameter,
)
from torchfix_codemods.analysis.uses import follow
from torchfix_codemods.analysis.values import objects_of, values_of
from torchfix_codemods.context import Context
from torchfix_codemods.edits.expressions import code_of, replace
from torchfix_codemods.edits.imports import ensure_import
from torchfix_codemods.findings import Declined, Edit, Severity
from torchfix_codemods.pytorch.device.layers import has_parameters, torch_layer
from torchfix_codemods.pytorch.errors import DEVICE_MISMATCH
from torchfix_codemods.pytorch.models import is_model, is_model_class
from torchfix_codemods.pytorch.names import built_by
from torchfix_codemods.pytorch.signatures import is_constant
from torchfix_codemods.rule import Report, rule, unsafe

_Display = ast.List | ast.ListComp | ast.Tuple | ast.Dict | ast.DictComp
_ONLY_LOOK = frozenset({"len", "print", "isinstance", "range"})
_LIST_METHODS = frozenset({"append", "extend", "insert"})
_DICT_METHODS = frozenset({"items", "keys", "values", "update"})
_REGISTER = frozenset({"Sequential", "ModuleList", "ModuleDict", "ParameterList", "add_module", "setattr"})
# `ModuleDict` refuses the names of its own attributes as keys.
_TAKEN = (
    _DICT_METHODS
    | {"train", "eval", "forward", "type", "to", "float", "half", "double", "apply", "pop", "clear"}
    | {"training", "cpu", "cuda", "children", "modules", "parameters", "buffers", "compile"}
)


@rule(
    "TOR724",
    "unregistered-modules",
    Severity.WRONG_RESULT,
    errors=["optimizer got an empty parameter list", *DEVICE_MISMATCH],
)
def unregistered_modules(context: Context) -> Iterator[Report]:
    """A model keeps layers in a plain list or dictionary.

    `parameters()`, `state_dict()`, `.to()` and `.eval()` do not see them, so they are never trained,
    saved or moved. Layers that are also registered some other way are left alone, and so is a list of
    one model, which is the usual way to hide a teacher on purpose.

    ## Example

    ```python
    self.blocks = [nn.Linear(4, 4) for _ in range(depth)]  # gets nn.ModuleList(...) around it
    ```

    ## Fix safety

    Unsafe: the layers start to train, and old checkpoints lack their keys.
    """
    program = context.program
    for init in context.module.scopes.values():
        if init.name != "__init__" or (cls := init.owner) is None:
            continue
        for statement, target, display in _containers(init):
            nodes = list(_item_nodes(display))
            if not any(map(_may_build_layer, nodes)) or not is_model_class(program, cls):
                continue
            items = distinct(item for node in nodes for item in objects_of(program, node, None))
            layers = [item for item in items if _has_weights(program, item)]
            hidden_on_purpose = (
                isinstance(display, ast.List | ast.Tuple) and display.elts == nodes[:1] == nodes
            )
            if not layers or hidden_on_purpose:
                continue
            if all(_is_kept_only_in(program, layer, target, display) for layer in layers):
                kind = _holder_class(program, display, layers)
                yield Report(
                    target,
                    f"the layers in `{ast.unparse(target)}` are never trained, saved or moved",
                    unsafe(
                        f"use `{kind}`", partial(_register, program, statement, target, display, items, kind)
                    ),
                )


def _containers(init: Scope) -> Iterator[tuple[ast.Assign | ast.AnnAssign, ast.Attribute, ast.expr]]:
    instance = self_parameter(init)
    for read in init.loads.get(instance.arg, ()) if instance else ():
        target = parent(read)
        if not isinstance(target, ast.Attribute) or not isinstance(target.ctx, ast.Store):
            continue
        if not isinstance(statement := parent(target), ast.Assign | ast.AnnAssign):
            continue
        value = _assigned(statement.value)
        if isinstance(value, _Display) or (
            isinstance(value, ast.Call)
            and path_of(value.func) in ("list", "dict")
            and not arguments_of(value)
        ):
            yield statement, target, value


def _assigned(node: ast.expr | None) -> ast.expr | None:
    """What a local variable was given, if that happened once; any other expression as it is."""
    if not isinstance(node, ast.Name):
        return node
    bindings = scope_of(node).bindings.get(node.id, ())
    given = [holder.value for holder in map(parent, bindings) if isinstance(holder, ast.Assign)]
    return given[0] if len(given) == 1 else None


def _item_nodes(display: ast.expr) -> Iterator[ast.expr]:
    """What is written in the container or added to it; an unseen sequence stands for its items."""
    yield from _written(display) or ()
    for read in holders(display):
        holder, call = parent(read), method_called_on(read)
        if isinstance(holder, ast.AugAssign):
            yield from _written(holder.value) or [holder.value]
        elif call and call.args and last_name(call.func) in (*_LIST_METHODS, "update"):
            is_many = last_name(call.func) in ("extend", "update")
            yield from (is_many and _written(call.args[-1])) or call.args[-1:]
        elif isinstance(holder, ast.Subscript) and isinstance(store := parent(holder), ast.Assign):
            yield from [store.value] if holder in store.targets else ()


def _written(display: ast.expr) -> list[ast.expr] | None:
    match display:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
            return items
        case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item) | ast.DictComp(value=item):
            return [item]
    return None


def _may_build_layer(node: ast.expr) -> bool:
    """Spares resolving the many lists of sizes and names."""
    call = _assigned(node)
    if isinstance(call, ast.IfExp):
        return _may_build_layer(call.body)
    return isinstance(call, ast.Call) and not hasattr(builtins, last_name(call.func))


def _has_weights(program: Program, item: Value) -> bool:
    call = call_of(item)
    if isinstance(item, Instance):
        return call is not None and is_model(program, item) and _owns_weights(program, item.cls)
    if call is None or not isinstance(item, Made):
        return False
    layer = torch_layer(program, call, item.frame)
    return bool(layer and layer.has_weights) or built_by(program, item, "torch.nn.", {"Parameter"})


def _owns_weights(program: Program, cls: Scope) -> bool:
    built = (
        value
        for ancestor in lineage(program, cls)
        for method in ancestor.inner
        if method.name == "__init__"
        for call in method.calls
        for value in values_of(program, call, None)
    )
    return has_parameters(program, cls) or any(
        isinstance(value, Instance) and is_model(program, value) and has_parameters(program, value.cls)
        for value in built
    )


def _is_kept_only_in(program: Program, layer: Value, target: ast.Attribute, display: ast.expr) -> bool:
    call, cls = call_of(layer), scope_of(target).owner
    assert call is not None and cls is not None and isinstance(layer, Made | Instance)
    maker = layer.frame.call if layer.frame and layer.frame.call else call
    if scope_of(target) not in (scope_of(call), scope_of(maker)):
        return False
    trails = follow(program, call, layer.frame, True), follow(program, display, None, True, (None,))
    if not all(
        trail.complete and {store.attr for store in trail.stores} <= {target.attr} for trail in trails
    ):
        return False
    relatives = family(program, cls)
    return not any(_may_register(use.node, relatives) for trail in trails for use in trail.uses)


def _may_register(node: ast.expr, relatives: tuple[Scope, ...]) -> bool:
    taker, around = call_taking(node), method_around(node)
    if taker and last_name(taker.func) in _REGISTER:
        return True
    if around and around.owner in relatives and around.name != "forward":
        if (taker and last_name(taker.func) not in _ONLY_LOOK) or isinstance(parent(node), ast.Assign):
            return True
    # The program hands them to the optimizer itself.
    return last_name(parent(node)) in ("parameters", "named_parameters")


def _holder_class(program: Program, display: ast.expr, layers: list[Value]) -> str:
    is_mapping = isinstance(display, ast.Dict | ast.DictComp) or ast.unparse(display) == "dict()"
    parameters = any(built_by(program, layer, "torch.nn.", {"Parameter"}) for layer in layers)
    return ("Parameter" if parameters else "Module") + ("Dict" if is_mapping else "List")


def _register(
    program: Program,
    statement: ast.Assign | ast.AnnAssign,
    target: ast.Attribute,
    display: ast.expr,
    items: Values,
    kind: str,
) -> list[Edit]:
    scope, value = scope_of(target), statement.value
    assert scope.owner is not None and value is not None
    for item in items:
        fits = (
            built_by(program, item, "torch.nn.", {"Parameter"})
            if "Parameter" in kind
            else is_model(program, item)
        )
        if not fits and not is_constant(item, None):
            raise Declined(f"it also holds something that `{kind}` may refuse")
    if not any(
        last_name(call.func) == "__init__" and position(call) < position(target) for call in scope.calls
    ):
        raise Declined("it is assigned before `super().__init__()`")
    stores = (node for node in module_of(target).attributes[target.attr] if isinstance(node.ctx, ast.Store))
    for store in stores:
        around = method_around(store)
        if store is not target and not isinstance(parent(store), ast.AugAssign) and is_self(store.value):
            if around and around.owner in family(program, scope.owner):
                raise Declined(f"`{around.name}` assigns it again")
    if value is not display and any(position(read) > position(value) for read in holders(display)):
        raise Declined("the list is still used under its other name")
    reads = [read for read, _ in attribute_reads(program, scope.owner, target.attr)]
    for read in reads:
        method = last_name(call.func) if (call := method_called_on(read)) else None
        foreign = method and method not in (_DICT_METHODS if "Dict" in kind else _LIST_METHODS)
        if foreign or isinstance(parent(read), ast.BinOp):
            raise Declined(f"`{kind}` may not allow `{brief(call or parent(read))}`")
    if "Dict" in kind and not all(map(_is_module_name, _keys(display, reads))):
        raise Declined(f"the keys of a `{kind}` have to be strings without dots")
    name, edits = ensure_import(target, f"torch.nn.{kind}")
    is_empty = ast.unparse(value) in ("[]", "{}", "()", "list()", "dict()")
    return [*edits, *replace(value, f"{name}({'' if is_empty else _argument(value)})")]


def _argument(value: ast.expr) -> str:
    is_bare_tuple = isinstance(value, ast.Tuple) and position(value) == position(value.elts[0])
    return f"[{code_of(value)}]" if is_bare_tuple else code_of(value)


def _keys(display: ast.expr, reads: list[ast.Attribute]) -> Iterator[ast.expr | None]:
    yield from [display.key] if isinstance(display, ast.DictComp) else getattr(display, "keys", ())
    for holder in map(parent, (*reads, *holders(display))):
        if isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store):
            yield holder.slice


def _is_module_name(key: ast.expr | None) -> bool:
    if isinstance(key, ast.JoinedStr):
        return "." not in "".join(literal(part, str) or "" for part in key.values)
    text = literal(key, str)
    return text is not None and text.isidentifier() and text not in _TAKEN
