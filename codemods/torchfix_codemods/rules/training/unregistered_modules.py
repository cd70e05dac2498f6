import ast
from collections.abc import Iterator
from functools import partial

from torchfix_codemods.analysis.callers import attribute_reads, family
from torchfix_codemods.analysis.classes import lineage, own_attributes
from torchfix_codemods.analysis.containers import holders
from torchfix_codemods.analysis.index import Scope, last_name, module_of, parent, scope_of
from torchfix_codemods.analysis.model import Instance, Made, Value, Values, call_of
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.syntax import (
    call_taking,
    is_self,
    line_of,
    literal,
    method_around,
    method_called_on,
    position,
)
from torchfix_codemods.analysis.uses import follow
from torchfix_codemods.analysis.values import parts, unwrapped, values_of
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
    for cls in context.module.scopes.values():
        if not isinstance(cls.node, ast.ClassDef) or not cls.node.bases or "__init__" not in cls.bindings:
            continue
        for statement, target, display in _containers(program, cls):
            items = parts(program, (Made(display),), None)
            layers = [item for item in unwrapped(program, items) if _has_weights(program, item)]
            if not layers or not is_model_class(program, cls) or _is_hidden_on_purpose(display, layers):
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


def _containers(program: Program, cls: Scope) -> Iterator[tuple[ast.Assign, ast.Attribute, ast.expr]]:
    for stores in own_attributes(cls, program.library.setters).values():
        for target in stores:
            statement = parent(target)
            if not isinstance(target, ast.Attribute) or scope_of(target).name != "__init__":
                continue
            value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
            if isinstance(value, ast.Name):
                local = [
                    getattr(parent(b), "value", None) for b in scope_of(value).bindings.get(value.id, ())
                ]
                value = local[0] if len(local) == 1 else None
            if isinstance(value, _Display) and _may_hold_calls(value):
                yield statement, target, value  # type: ignore[misc]


def _may_hold_calls(display: ast.expr) -> bool:
    if isinstance(display, ast.List | ast.Tuple) and display.elts:
        return any(isinstance(item, ast.Call | ast.Name) for item in display.elts)
    return True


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


def _is_hidden_on_purpose(display: ast.expr, layers: list[Value]) -> bool:
    return isinstance(display, ast.List | ast.Tuple) and len(display.elts) == 1 == len(layers)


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
    parameters = any(built_by(program, layer, "torch.nn.", {"Parameter"}) for layer in layers)
    return ("Parameter" if parameters else "Module") + (
        "Dict" if isinstance(display, ast.Dict | ast.DictComp) else "List"
    )


def _register(
    program: Program,
    statement: ast.Assign,
    target: ast.Attribute,
    display: ast.expr,
    items: Values,
    kind: str,
) -> list[Edit]:
    scope, value = scope_of(target), statement.value
    assert scope.owner is not None
    for item in unwrapped(program, items):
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
                raise Declined(f"line {line_of(store)} assigns it again")
    if value is not display and any(position(read) > position(value) for read in holders(display)):
        raise Declined("the list is still used under its other name")
    reads = [read for read, _ in attribute_reads(program, scope.owner, target.attr)]
    for read in reads:
        method = last_name(call.func) if (call := method_called_on(read)) else None
        foreign = method and method not in (_DICT_METHODS if "Dict" in kind else _LIST_METHODS)
        if foreign or isinstance(parent(read), ast.BinOp):
            raise Declined(f"line {line_of(read)} does something with it that `{kind}` may not allow")
    if "Dict" in kind and not all(map(_is_module_name, _keys(display, reads))):
        raise Declined(f"the keys of a `{kind}` have to be strings without dots")
    name, edits = ensure_import(target, f"torch.nn.{kind}")
    is_empty = code_of(value) in ("[]", "{}", "()")
    return [*edits, *replace(value, f"{name}({'' if is_empty else _argument(value)})")]


def _argument(value: ast.expr) -> str:
    is_bare_tuple = isinstance(value, ast.Tuple) and position(value) == position(value.elts[0])
    return f"[{code_of(value)}]" if is_bare_tuple else code_of(value)


def _keys(display: ast.expr, reads: list[ast.Attribute]) -> Iterator[ast.expr | None]:
    yield from display.keys if isinstance(display, ast.Dict) else [getattr(display, "key", None)]
    for holder in map(parent, (*reads, *holders(display))):
        if isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store):
            yield holder.slice


def _is_module_name(key: ast.expr | None) -> bool:
    if isinstance(key, ast.JoinedStr):
        return "." not in "".join(literal(part, str) or "" for part in key.values)
    text = literal(key, str)
    return text is not None and text.isidentifier() and text not in _TAKEN
