"""Test harness: compares results with those of the program before it was rewritten.

The first run writes `recorded.json`. A program that no longer runs unchanged comes with that file, written by
an unchanged run on the old libraries that its `case.toml` names.
"""

import json
import warnings
from pathlib import Path

import torch

RECORD = Path("recorded.json")
calls = []


def watch(owner, *names):
    """For what is deprecated without a warning."""
    for name in names:
        setattr(owner, name, _counted(name, getattr(owner, name)))


def _counted(name, function):
    def call(*args, **kwargs):
        calls.append(name)
        return function(*args, **kwargs)

    return call


def sample(*shape):
    """Irregular numbers that are the same on every release."""
    count = torch.Size(shape).numel()
    return torch.tensor([(index**3 * 7 + index * 3 + 5) % 23 / 4 - 2 for index in range(count)]).view(shape)


def _described(value):
    if isinstance(value, (tuple, list)):
        return [_described(item) for item in value]
    if not isinstance(value, torch.Tensor):
        return repr(value)
    numbers = torch.view_as_real(value.resolve_conj()) if value.is_complex() else value
    values = [round(number, 5) for number in numbers.detach().double().flatten().tolist()]
    return {"dtype": str(value.dtype), "shape": list(value.shape), "values": values}


def _compare(name, new, old):
    assert type(new) is type(old), f"{name}: {new} was {old}"
    if isinstance(new, list):
        assert len(new) == len(old), f"{name}: {len(new)} results were {len(old)}"
        for index, pair in enumerate(zip(new, old)):  # noqa: B905
            _compare(f"{name}[{index}]", *pair)
    elif isinstance(new, dict):
        assert (new["dtype"], new["shape"]) == (old["dtype"], old["shape"]), f"{name}: {new} was {old}"
        close = torch.allclose(torch.tensor(new["values"]), torch.tensor(old["values"]), 1e-4, 1e-4, True)
        assert close, f"{name}: {new} was {old}"
    else:
        assert new == old, f"{name}: {new} was {old}"


def unchanged(*functions):
    """Each function yields results. They must be the recorded ones, and be reached without an old form."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = {function.__name__: _described(list(function())) for function in functions}
    if not RECORD.exists():
        rows = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in results.items())
        RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    recorded = json.loads(RECORD.read_text())
    assert results.keys() == recorded.keys()
    for name, found in results.items():
        _compare(name, found, recorded[name])
    # torch's own use of TorchScript warns too.
    messages = [str(warning.message) for warning in caught if "torch.jit" not in str(warning.message)]
    old = calls + [text for text in messages if "deprecated" in text or "should be passed" in text]
    assert not old, f"old forms ran: {old}"
