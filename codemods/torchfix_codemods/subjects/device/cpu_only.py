"""Whole programs that never ask for a device, and so run on the CPU on any machine."""

import ast
from collections.abc import Callable, Iterable

from torchfix_codemods.analysis.namespaces import files_imported, importers_of
from torchfix_codemods.analysis.program import Program, query
from torchfix_codemods.analysis.search import MAX_FILES_FOLLOWED
from torchfix_codemods.claims import CERTAIN, Claim
from torchfix_codemods.facts.models import own_model_class
from torchfix_codemods.syntax.index import Module, module_of, scope_of
from torchfix_codemods.tables.rows import named

_PLACE_MODELS = ("lightning", "accelerate", "deepspeed", "transformers", "ignite", "torch_xla")


def names_devices(module: Module) -> bool:
    if not module.attributes.keys().isdisjoint({"device", *named("move", "wraps-each")}):
        return True
    text = module.source.text
    return ("cuda" in text or "device" in text) and any(
        (isinstance(node, ast.keyword) and node.arg == "device")
        or (isinstance(node, ast.Constant) and str(node.value).startswith("cuda"))
        for node in ast.walk(module.tree)
    )


def may_use_gpu(program: Program, node: ast.AST) -> Claim:
    """A model that is only tried out, or is trained from another file, may be there for others to import."""
    home = module_of(node)
    files = None if _may_place(home) else _files_without_device(program, home)
    if files is None:
        return CERTAIN
    trainers = [home] if own_model_class(program, node) else files
    is_program = scope_of(node).outer is None or any("backward" in one.calls for one in trainers)
    return Claim.possible("nothing in this program asks for a GPU") if is_program else CERTAIN


def _may_place(module: Module) -> bool:
    wraps = not module.calls.keys().isdisjoint(named("hides-attributes"))
    return wraps or names_devices(module) or any(map(module.imports_like, _PLACE_MODELS))


@query(None)
def _files_without_device(program: Program, home: Module) -> list[Module] | None:
    """The file, those that import it and all that these import, if none names a device."""
    users = _reached(program, [home], importers_of)
    return users and _reached(program, users, files_imported)


def _reached(
    program: Program, start: list[Module], step: Callable[[Program, Module], Iterable[Module]]
) -> list[Module] | None:
    found = list(start)
    for module in found:
        for other in step(program, module):
            if _may_place(other) or len(found) > MAX_FILES_FOLLOWED:
                return None
            found += [] if other in found else [other]
    return found
