"""Facts about a whole project, found by searching its text and parsing only the hits."""

import ast
import re
from collections.abc import Callable
from pathlib import Path

from torchfix_codemods.analysis.index import Module, last_name
from torchfix_codemods.analysis.program import Program
from torchfix_codemods.analysis.project import Project
from torchfix_codemods.analysis.search import calls_named, is_test_file
from torchfix_codemods.analysis.syntax import arguments_of
from torchfix_codemods.pytorch.names import calls

# Only code before a `#` counts.
_CODE = rb"^[^#]*"
_OTHER_PRECISION = {
    "half": rb"\.\s*half\b",
    "bfloat16": rb"\bbfloat16\b",
    "float16": rb"\bfloat16\b",
    "double": rb"\.\s*double\b",
    "float64": rb"\.\s*float64\b",
    "true": rb"""['"](?:bf16|16|64)-true['"]""",
    "HalfTensor": rb"HalfTensor",
    "deepspeed": rb"deepspeed\.init",
    "O2": rb"""opt_level\s*=\s*['"]O2""",
}
_AUTOCAST_LINE = re.compile(rb"autocast|amp_dtype|\b(?:np|numpy|jnp|tf|ctypes|pa)\.")


def _remembered(program: Program, name: str, find: Callable[[Program], bool]) -> bool:
    facts = program.project.facts
    if name not in facts:
        # Asked of the files as they were read, so that the answer is the same for every file's check.
        facts[name] = find(program)
    return bool(facts[name])


def _has_call(
    program: Program, name: str, wanted: Callable[[Program, ast.Call], bool], paths: list[Path]
) -> bool:
    project = program.project
    modules: list[Module] = [
        m for path in paths if not is_test_file(project, path) and (m := project.module(path))
    ]
    return any(
        wanted(Program(project, module, program.library), call)
        for module in modules
        for call in calls_named(module, [name])
    )


def uses_apex_amp(program: Program) -> bool:
    def find(program: Program) -> bool:
        both = set(program.project.mentioning("apex"))
        paths = [path for path in program.project.mentioning("initialize") if path in both] if both else []
        return _has_call(program, "initialize", lambda seen, call: calls(seen, call, "apex."), paths)

    return _remembered(program, "apex", find)


def sets_default_device(program: Program) -> bool:
    """Factories then need no `device=`."""

    def moves(_: Program, call: ast.Call) -> bool:
        given = " ".join(map(ast.unparse, arguments_of(call)))
        if last_name(call.func) == "set_default_tensor_type":
            return "cuda" in given
        return given.strip("'") not in ("cpu", "None", "meta")

    def find(program: Program) -> bool:
        names = ("set_default_device", "set_default_tensor_type")
        return any(_has_call(program, name, moves, program.project.mentioning(name)) for name in names)

    return _remembered(program, "default device", find)


def collectives_need_device(program: Program) -> bool:
    """NCCL takes only GPU tensors. A project that names Gloo alone runs its collectives on the CPU."""
    return bool(program.project.mentioning("nccl")) or not program.project.mentioning("gloo")


def other_precisions(program: Program) -> frozenset[str]:
    """The signs that models or their inputs leave float32, other than through autocast."""
    project = program.project
    if "precisions" not in project.facts:
        project.facts["precisions"] = {
            (word, path)
            for word, pattern in _OTHER_PRECISION.items()
            for path, found in project.matches(word, re.compile(_CODE + b"(?:" + pattern + b")"))
            if _changes_precision(program, found)
        }
    signs: set[tuple[str, Path]] = project.facts["precisions"]  # type: ignore[assignment]
    return frozenset(word for word, path in signs if _may_run_together(project, path, program.checked.path))


def _may_run_together(project: Project, first: Path, second: Path) -> bool:
    """False for unrelated top-level folders, as in a collection of examples."""
    if not (first.is_relative_to(project.root) and second.is_relative_to(project.root)):
        return True
    one, other = (path.relative_to(project.root).parts[:-1] for path in (first, second))
    if not one or not other or one[0] == other[0]:
        return True
    names = [name for name in other if name != "src"][:2]
    return any(first in project.mentioning(name) for name in names) or second in project.mentioning(one[0])


def _changes_precision(program: Program, found: re.Match[bytes]) -> bool:
    line = found.string
    if _AUTOCAST_LINE.search(line):
        return False
    # A dtype kept in a variable that only autocast is given.
    kept = re.match(rb"\s*(?:self\.)?(\w+)\s*=[^=]", line)
    if (
        kept is None
        or b".to(" in line
        or b"()" in line.replace(b"supported()", b"").replace(b"available()", b"")
    ):
        return True
    name = kept[1].decode()
    others = [
        m.string
        for _, m in program.project.matches(name, re.compile(_CODE + rb"\b" + kept[1] + rb"\b"))
        if m.string != line
    ]
    passed = [text for text in others if re.search(rb"[(,=]\s*(?:self\.)?" + kept[1] + rb"\s*[,)]", text)]
    return not passed or not all(_AUTOCAST_LINE.search(text) for text in passed)
