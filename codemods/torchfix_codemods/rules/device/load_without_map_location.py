import ast
from functools import partial

from torchfix_codemods.kit import (
    CRASH,
    Answer,
    Claim,
    Context,
    Edits,
    Operation,
    Repair,
    Report,
    Reports,
    brief,
    checkpoints,
    devices,
    edit,
    flows,
    named,
    observed,
    rule,
    same_memory,
    syntax,
)

_TO_THE_CPU = "load it to the CPU where there is no GPU"


@rule("TOR624", "load-without-map-location", CRASH, errors=["Attempting to deserialize object on a CUDA"])
def load_without_map_location(context: Context) -> Reports:
    """A program that falls back to the CPU loads a checkpoint to the device that it was saved from.

    Without a GPU, weights that were saved on one fail to load:

        RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False

    The rule is quiet unless the file, or one that leads to it, can run on the CPU, and the checkpoint goes
    into `load_state_dict`, is moved or is used as a model. It is also quiet on a checkpoint that the file
    saves, and where another branch loads the same file with `map_location`.

    A file can run on the CPU if it asks for a GPU, takes its device from an option, or has the CPU as a
    default. So can a script that names no device, in a project whose training saves from a GPU.
    `torch.jit.load` is checked too.

    ## Example

    ```python
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.load_state_dict(torch.load(path))  # gains map_location=None if torch.cuda.is_available() else "cpu"
    ```

    ## Fix safety

    Safe: with a GPU nothing changes, so the CPU tensors of a checkpoint, such as a generator's state, stay
    where they are. Unsafe in a project that also runs on another accelerator, such as `mps`, and
    before `CUDA_VISIBLE_DEVICES` is set.
    """
    for load in (*context.operations("loads"), *context.operations("loads-script")):
        if load.argument(context.program, "map_location").given is not Answer.NO:
            continue
        if _has_twin(context, load) or devices.is_only_for_gpu(load.node):
            continue
        fallback = devices.cpu_fallback(context.program, load.node)
        is_meant = fallback and _holds_weights(context, load.call)
        is_meant = is_meant and not checkpoints.is_saved_beside(context.program, load.call)
        if not (is_meant or context.aggressive) or devices.depends_on_device(context.program, load.node):
            continue
        project = context.program.project
        others = [name for name in ("mps", "xpu", "npu") if project.matching(name, flows.NAMES_DEVICE)]
        doubt = "the checkpoint is taken to be from a GPU"
        yield Report(
            load.node,
            f"`{brief(load.node)}` fails without a GPU if the checkpoint was saved on one",
            Repair(
                _TO_THE_CPU,
                partial(_map_location, load.call),
                keeps_results=Claim.shown(not others, f"it would no longer load to {' or '.join(others)}")
                & _gpus_are_chosen(context, load.call),
            ),
            [(fallback, "the program can run on the CPU")] if fallback else [],
            because=Claim.likely(doubt) if is_meant else Claim.possible(doubt),
        )
    for fault in context.faults("load-without-gpu"):
        seen, repair = context.operation_at(fault.node), None
        if seen and seen.has("loads") and seen.argument(context.program, "map_location").given is Answer.NO:
            repair = Repair(_TO_THE_CPU, partial(_map_location, seen.call), keeps_results=observed.ONLY_SEEN)
        yield Report.seen(fault, repair)


def _gpus_are_chosen(context: Context, load: ast.Call) -> Claim:
    """Asking for a GPU starts the driver, which reads the variable once."""
    keys = (one.slice for one in context.module.all(ast.Subscript) if isinstance(one.ctx, ast.Store))
    is_later = any(
        syntax.literal(key, str) == "CUDA_VISIBLE_DEVICES"
        and syntax.scope_of(key) is syntax.scope_of(load)
        and syntax.position(key) > syntax.position(load)
        for key in keys
    )
    return Claim.shown(not is_later, "`CUDA_VISIBLE_DEVICES` is set afterwards, and would come too late")


def _has_twin(context: Context, load: Operation) -> bool:
    """Another branch, or a handler, loads the same file with `map_location`."""
    is_chosen = syntax.guards(load.node) or syntax.failure_is_caught(load.node)
    return bool(is_chosen) and any(
        other.operand("map_location")
        and syntax.scope_of(other.node) is syntax.scope_of(load.node)
        and [*map(ast.unparse, other.all_of("f"))] == [*map(ast.unparse, load.all_of("f"))]
        for other in context.operations(*load.row.tag_set)
    )


def _holds_weights(context: Context, load: ast.Call) -> bool:
    for arrival in context.fate_of(load, same_memory).arrivals:
        taking, method = syntax.call_taking(arrival.node), syntax.method_called_on(arrival.node)
        if arrival.has("move") or (taking and syntax.last_name(taking.func) == "load_state_dict"):
            return True
        name = syntax.last_name(method.func) if method else ""
        is_called = getattr(syntax.parent(arrival.node), "func", None) is arrival.node
        if is_called or name in named("sets-mode", "lists-parameters") or name == "state_dict":
            return True
        # Its keys are renamed, sifted or merged with others first.
        if name or (taking and syntax.last_name(taking.func) == "update"):
            calls = (*syntax.scope_of(arrival.node).calls, *syntax.scope_of(load).calls)
            if "load_state_dict" in (syntax.last_name(one.func) for one in calls):
                return True
    return False


def _map_location(load: ast.Call) -> Edits:
    probe, imports = edit.ensure_import(load, "torch.cuda.is_available")
    cpu = edit.quoted(load, "cpu")
    return [*imports, *edit.set_keyword(load, "map_location", f"None if {probe}() else {cpu}")]
