"""Facts about a whole project, found by searching its text and parsing only the hits."""

import ast
from collections.abc import Callable, Iterator
from pathlib import Path

from torchfix_codemods.analysis.model import call_of
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.project import Project
from torchfix_codemods.analysis.search import calls_named
from torchfix_codemods.analysis.values import values_of
from torchfix_codemods.claims import CERTAIN, Claim
from torchfix_codemods.facts.names import calls
from torchfix_codemods.syntax.index import last_name
from torchfix_codemods.syntax.nodes import arguments_of

# Only code before a `#` counts.
_CODE = rb"^(?!\s*>>>)[^#]*"
_IN_A_STRING = rb"""^[^#]*["':,]%s["',]"""
_OTHER_PRECISION = {
    "half": rb"\.\s*half\b",
    "bfloat16": rb"\bbfloat16\b",
    "float16": rb"(?<!np\.)(?<!numpy\.)\bfloat16\b",
    "double": rb"\.\s*double\b",
    "float64": rb"(?<!np)(?<!numpy)\.\s*float64\b",
    "true": rb"""['"](?:bf16|16|64)-true['"]""",
    "HalfTensor": rb"HalfTensor",
    "deepspeed": rb"deepspeed\.init",
    "O2": rb"""opt_level\s*=\s*['"]O2""",
}


def _remembered(program: Program, name: str, find: Callable[[Program], bool]) -> bool:
    # Asked of the files as they were read, so that the answer is the same for every file's check.
    return program.project.fact(name, lambda: find(program))


def _with_call(
    program: Program, name: str, wanted: Callable[[Program, ast.Call], bool], paths: list[Path]
) -> Iterator[Path]:
    project = program.project
    for module in filter(None, (project.module(path) for path in paths if not project.is_test_file(path))):
        if any(
            wanted(Program(project, module, program.library), call) for call in calls_named(module, [name])
        ):
            yield module.path


def uses_apex_amp(program: Program) -> bool:
    def find(program: Program) -> bool:
        both = set(program.project.mentioning("apex"))
        paths = [path for path in program.project.mentioning("initialize") if path in both] if both else []
        return any(_with_call(program, "initialize", lambda seen, call: calls(seen, call, "apex."), paths))

    return _remembered(program, "apex", find)


def sets_default_device(program: Program) -> bool:
    """Factories then need no `device=`."""
    return bool(default_device_setters(program))


def default_device_setters(program: Program) -> tuple[Path, ...]:
    """The files that choose a default device. To put back one that was saved is no choice."""

    def moves(seen: Program, call: ast.Call) -> bool:
        given = " ".join(map(ast.unparse, arguments_of(call)))
        if last_name(call.func) == "set_default_tensor_type":
            return "cuda" in given
        sources = [call_of(value) for node in arguments_of(call) for value in values_of(seen, node, None)]
        is_saved = sources and all(one and last_name(one.func) == "get_default_device" for one in sources)
        return not is_saved and given.strip("'") not in ("cpu", "None", "meta")

    def find() -> tuple[Path, ...]:
        names, project = ("set_default_device", "set_default_tensor_type"), program.project
        return tuple(
            path for name in names for path in _with_call(program, name, moves, project.mentioning(name))
        )

    return program.project.fact("default device", find)


def collectives_need_device(program: Program) -> Claim:
    """NCCL takes only GPU tensors. A project that names Gloo alone runs its collectives on the CPU."""
    nccl, gloo = (program.project.matching(name, _IN_A_STRING) for name in ("nccl", "gloo"))
    if gloo and not nccl:
        return Claim.of(False)
    return CERTAIN if nccl and not gloo else Claim.likely("the process group is taken to be NCCL's")


def precision_mentions(program: Program) -> Iterator[tuple[str, Path]]:
    """Each word for another precision than float32, with each related file that has it in code."""
    project = program.project
    for word, pattern in _OTHER_PRECISION.items():
        for path in project.matching(word, _CODE + b"(?:" + pattern + b")"):
            if _may_run_together(project, path, program.checked.path):
                yield word, path


def other_precisions(program: Program) -> frozenset[str]:
    return frozenset(word for word, _ in precision_mentions(program))


def _may_run_together(project: Project, first: Path, second: Path) -> bool:
    """False for unrelated top-level folders, as in a collection of examples."""
    if not (first.is_relative_to(project.root) and second.is_relative_to(project.root)):
        return True
    one, other = (path.relative_to(project.root).parts[:-1] for path in (first, second))
    if not one or not other or one[0] == other[0]:
        return True
    names = [name for name in other if name != "src"][:2]
    return any(first in project.mentioning(name) for name in names) or second in project.mentioning(one[0])
