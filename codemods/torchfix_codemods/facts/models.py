"""Model classes, and which of their methods run once the model is on its device."""

import ast
import re
from enum import Enum, auto

from torchfix_codemods.analysis.callers import callers_of
from torchfix_codemods.analysis.classes import external_bases, lineage, own_attributes
from torchfix_codemods.analysis.model import Value
from torchfix_codemods.analysis.program import Program, query
from torchfix_codemods.facts.names import LIGHTNING, derives_from, last_part, origins
from torchfix_codemods.syntax.index import Scope, scope_of
from torchfix_codemods.syntax.nodes import decorators, is_self, method_around, positional_parameters, root_of
from torchfix_codemods.tables.rows import named

_NOT_LAYERS = frozenset({"Parameter", "Buffer", "UninitializedParameter", "ParameterList", "ParameterDict"})

_MAX_MODEL_FILES = 50
_ZOOS = re.compile(
    r"torchvision\.models\.(?!.*_Weights)|timm\.(create_model|models\.)"
    r"|segmentation_models_pytorch\.[A-Z]|monai\.networks\.nets\.[A-Z]|efficientnet_pytorch\.EfficientNet"
    r"|lpips\.LPIPS|torchaudio\.(models\.[A-Z]|transforms\.(MelSpectrogram|Spectrogram|MFCC)$)"
    r"|diffusers\.(models\.)?(Autoencoder\w+|UNet\w+Model|ControlNetModel)"
    r"|peft\.(get_peft_model$|PeftModel|AutoPeftModel)"
    r"|transformers\.(?!TF|Flax|Data)(AutoModel|\w+Model\b|\w+For[A-Z])"
)


class Phase(Enum):
    SETUP = auto()  # construction and data loading, which belong on the CPU
    COMPUTE = auto()
    BOTH = auto()
    SETUP_AND_MORE = auto()  # it also has callers of which that is unknown
    UNKNOWN = auto()


def has_few_models(program: Program) -> bool:
    """In a library of models, some searches cost more than they find."""
    return len(program.project.mentioning("forward")) <= _MAX_MODEL_FILES


def is_lightning(program: Program, cls: Scope) -> bool:
    return derives_from(program, cls, LIGHTNING, {"LightningModule"})


def _is_pretrained(name: str) -> bool:
    last = last_part(name)
    is_model = last.endswith(("Model", "ModelMixin")) or ("For" in last and last[0].isupper())
    return (
        is_model and name.startswith(("transformers.", "diffusers.")) and not last.startswith(("TF", "Flax"))
    )


def is_layer_name(name: str) -> bool:
    """The dotted name is that of a subclass of `nn.Module`."""
    last = last_part(name)
    if name.startswith("torch.nn.") and last.lstrip("_")[:1].isupper():
        return last not in _NOT_LAYERS and ".utils." not in name and ".attention." not in name
    if name.startswith(("torch_geometric.nn.", "dgl.nn.")) and last.endswith("Conv"):
        return True
    return _is_pretrained(name) or (name.startswith(LIGHTNING) and last == "LightningModule")


@query(False)
def is_model_class(program: Program, cls: Scope) -> bool:
    return any(map(is_layer_name, external_bases(program, cls)))


def is_model(program: Program, value: Value) -> bool:
    built = (name.removesuffix(".from_pretrained") for name in origins(program, value))
    return any(is_layer_name(name) or is_from_zoo(name) or _is_metric(name) for name in built)


def is_from_zoo(builder: str) -> bool:
    """A library's class or function, by its dotted name, that builds a whole network."""
    return _ZOOS.match(builder) is not None


def _is_metric(name: str) -> bool:
    return name.startswith("torchmetrics.") and last_part(name)[:1].isupper()


def own_model_class(program: Program, node: ast.AST) -> Scope | None:
    """The model class in whose method the node stands."""
    method = method_around(node)
    cls = method and method.owner
    return cls if cls is not None and is_model_class(program, cls) else None


def is_own_layer(program: Program, call: ast.Call) -> bool:
    """A model calls a part of itself."""
    return is_self(root_of(call.func)) and own_model_class(program, call) is not None


def has_live_device(program: Program, cls: Scope) -> bool:
    """`self.device` follows `.to()`. One that the class assigns itself goes stale."""
    ancestors = lineage(program, cls)
    if any("device" in own_attributes(ancestor, program.library.setters) for ancestor in ancestors):
        return False
    return (
        is_lightning(program, cls)
        or any(_is_pretrained(name) for name in external_bases(program, cls))
        or any(_reads_device_of_parameters(ancestor) for ancestor in ancestors)
    )


def _reads_device_of_parameters(cls: Scope) -> bool:
    getters = (scope for scope in cls.inner if scope.name == "device" and "property" in decorators(scope))
    return any("parameter" in ast.unparse(value) for scope in getters for value in scope.returns)


def outermost_function(node: ast.AST) -> Scope | None:
    scope = scope_of(node)
    while scope.outer is not None and scope.outer.is_function:
        scope = scope.outer
    return scope if scope.is_function else None


def is_entry_point(program: Program, function: Scope) -> bool:
    """A method that is handed tensors on the model's device."""
    cls = function.owner
    if cls is None:
        return False
    if function.name in ("forward", "backward") and derives_from(
        program, cls, "torch.autograd.", {"Function"}
    ):
        return True
    if function.name == "forward":
        return is_model_class(program, cls)
    return function.name in named("step") and is_lightning(program, cls)


def is_model_of_callback(program: Program, parameter: ast.arg) -> bool:
    """The `pl_module` of a hook that Lightning calls while the model is on its device."""
    hook = scope_of(parameter)
    if hook.name not in named("callback") or parameter not in positional_parameters(hook)[2:3]:
        return False
    return hook.owner is not None and derives_from(program, hook.owner, LIGHTNING, {"Callback"})


@query(None, lambda _: Phase.UNKNOWN)
def phase(program: Program, function: Scope) -> Phase | None:
    """When a function runs, going by its callers. None only while the question is being answered."""
    cls = function.owner
    if is_setup_method(function):
        return Phase.SETUP
    if is_entry_point(program, function):
        return Phase.COMPUTE
    around = [outermost_function(site.call) for site in callers_of(program, function).frames if site.call]
    found = {phase(program, caller) if caller else Phase.UNKNOWN for caller in around} - {None}
    if found & {Phase.SETUP, Phase.SETUP_AND_MORE, Phase.BOTH}:
        if found & {Phase.COMPUTE, Phase.BOTH}:
            return Phase.BOTH
        return Phase.SETUP if found == {Phase.SETUP} else Phase.SETUP_AND_MORE
    if Phase.COMPUTE in found:
        return Phase.COMPUTE
    return Phase.COMPUTE if cls is not None and is_lightning(program, cls) else Phase.UNKNOWN


def phase_at(program: Program, node: ast.AST) -> Phase | None:
    function = outermost_function(node)
    return phase(program, function) if function else Phase.UNKNOWN


def is_setup_method(function: Scope) -> bool:
    return function.owner is not None and function.name in named("sets-up")
