import ast

import pytest

from tests.edits.editing import File
from tests.source.notebooks import code_cells, notebook
from torchfix_codemods.edits.expressions import replace
from torchfix_codemods.edits.imports import ensure_import, remove_import

KWARGS = "accelerate.DistributedDataParallelKwargs"
ENVIRON = "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '0'\n"


def with_name(file: File, dotted: str) -> str:
    """The file with `X` replaced by the object's name."""
    code, edits = ensure_import(file.name("X"), dotted)
    return file.after([*edits, *replace(file.name("X"), code)])


@pytest.mark.parametrize(
    ("before", "dotted", "code"),
    [
        ("import torch\nX", "torch", "torch"),
        ("import torch as th\ndef f(): X", "torch.finfo", "th.finfo"),
        ("import torch.nn\nX", "torch.finfo", "torch.finfo"),
        ("import torch\nX", "torch.nn.functional", "torch.nn.functional"),
        ("import torch\nimport torch.nn.functional as F\nX", "torch.nn.functional.pad", "F.pad"),
        ("from torch import nn\nX", "torch.nn.utils.clip_grad_norm_", "nn.utils.clip_grad_norm_"),
        (
            "import torch.distributed.fsdp\nX",
            "torch.distributed.fsdp.Policy",
            "torch.distributed.fsdp.Policy",
        ),
        ("from accelerate import DistributedDataParallelKwargs as K\nX", KWARGS, "K"),
        ("import accelerate\nX", KWARGS, KWARGS),
        ("def f():\n    import torch\n    X", "torch.finfo", "torch.finfo"),
        ("import torch\nclass A:\n    torch = 1\n    def f(self): X", "torch", "torch"),
        ("if ok():\n    import torch\ndef f(): torch.ones(X)", "torch.bool", "torch.bool"),
        (
            "try:\n    import torch\nexcept E:\n    torch = None\ndef f(): torch.g(X)",
            "torch.bool",
            "torch.bool",
        ),
    ],
)
def test_a_binding_in_scope_is_reused(before, dotted, code):
    assert ensure_import(File(before).name("X"), dotted) == (code, [])


@pytest.mark.parametrize(
    ("before", "dotted", "after"),
    [
        ("X\n", "torch.finfo", "import torch\ntorch.finfo\n"),
        ("# Licence\nX\n", "torch", "# Licence\nimport torch\ntorch\n"),
        ("'''Doc.'''\nX\n", "torch", "'''Doc.'''\nimport torch\ntorch\n"),
        ("from __future__ import a\nX\n", "torch", "from __future__ import a\nimport torch\ntorch\n"),
        (
            "import os\nfrom torch import nn\nX",
            "torch",
            "import os\nimport torch\nfrom torch import nn\ntorch",
        ),
        ("from a import B\nimport z\nX", "a.C", "from a import B, C\nimport z\nC"),
        ("from a import B, D\nX", "a.C", "from a import B, C, D\nC"),
        ("from a import (\n    B,\n    D,\n)\nX", "a.C", "from a import (\n    B,\n    C,\n    D,\n)\nC"),
        ("from a import (\n    A,\n    B,\n)\nX", "a.C", "from a import (\n    A,\n    B,\n    C,\n)\nC"),
        ("from a import A, \\\n    B\nX", "a.C", "from a import A, \\\n    B, C\nC"),
        ("from a import B  # noqa\nX", "a.C", "from a import B  # noqa\nfrom a import C\nC"),
        ("from a import B  # why\nX", "a.C", "from a import B, C  # why\nC"),
        ("from a import *\nX", "a.C", "from a import *\nfrom a import C\nC"),
        ("from .a import B\nX", "a.C", "from .a import B\nfrom a import C\nC"),
        ("import a\nimport z\nX", "a.b.C", "import a\nfrom a.b import C\nimport z\nC"),
        ("def f():\n    from a import B\n    X", "a.C", "def f():\n    from a import B, C\n    C"),
        (
            "import torch\nX",
            "torch.utils.checkpoint",
            "import torch\nfrom torch.utils import checkpoint\ncheckpoint",
        ),
        # The environment is set up first.
        (ENVIRON + "X", "torch", ENVIRON + "import torch\ntorch"),
        (ENVIRON + "import z\nX", "torch", ENVIRON + "import z\nimport torch\ntorch"),
        ("def f():\n    X\n" + ENVIRON, "torch", "def f():\n    import torch\n    torch\n" + ENVIRON),
        # No name is hidden.
        (
            "import torch\ndef f(torch): X",
            "torch",
            "import torch\nimport torch as torch_\ndef f(torch): torch_",
        ),
        ("from a import B\nclass C: pass\nX", "a.C", "from a import B, C as C_\nclass C: pass\nC_"),
        ("from z import *\nC(X)", "a.C", "from z import *\nfrom a import C as C_\nC(C_)"),
        ("[X for torch in a]", "torch", "import torch as torch_\n[torch_ for torch in a]"),
        # An optional package stays optional, and an import that never runs does not count.
        (
            "if ok:\n  import torch\ndef f():\n  X",
            "torch",
            "if ok:\n  import torch\ndef f():\n  import torch\n  torch",
        ),
        (
            "if TYPE_CHECKING:\n  import torch\ndef f():\n  a: torch.T = X",
            "torch",
            "if TYPE_CHECKING:\n  import torch\ndef f():\n  import torch as torch_\n  a: torch.T = torch_",
        ),
        ("X\nimport torch\n", "torch", "import torch\ntorch\nimport torch\n"),
    ],
)
def test_an_import_is_added(before, dotted, after, ends):
    assert with_name(File(ends(before + "\n")), dotted) == ends(after + "\n")


def test_an_import_in_another_cell_is_extended():
    file = File(notebook("!pip install a\nfrom a import B", "X"), "a.ipynb")
    assert code_cells(with_name(file, "a.C")) == ["!pip install a\nfrom a import B, C", "C"]


def test_an_import_goes_below_a_magic_that_installs_it():
    file = File(notebook("import os", "%env CUDA_VISIBLE_DEVICES=0\n!pip install torch", "X"), "a.ipynb")
    assert code_cells(with_name(file, "torch"))[2] == "import torch\ntorch"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import x\nb\n", "b\n"),
        ("import a, x as y\n", "import a\n"),
        ("from m import x, b\n", "from m import b\n"),
        ("from m import a, x  # why\n", "from m import a  # why\n"),
        ("from m import (a, x)\n", "from m import (a)\n"),
        ("from m import a, \\\n    x\n", "from m import a\n"),
        ("from m import a, \\\n    x, \\\n    b\n", "from m import a, \\\n    b\n"),
        ("from m import (\n    a,\n    x,  # why\n)\n", "from m import (\n    a,\n    # why\n)\n"),
        ("try:\n    import x\nexcept E:\n    b\n", "try:\n    pass\nexcept E:\n    b\n"),
    ],
)
def test_remove_import(before, after, ends):
    file = File(ends(before))
    assert file.after(remove_import(file.find(ast.alias, "x"))) == ends(after)
