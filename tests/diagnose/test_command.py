"""`diagnose` and `explain`: what they print, what they write, and how they exit."""

import shlex
from pathlib import Path

import pytest

from tests.cli.driving import findings, read, torchfix, write
from tests.diagnose.logs import causes, code_of, diagnosed, log_of, traceback
from torchfix_codemods.rules import all_rules

TWICE = code_of("two_forwards")
FIXED = TWICE.replace("(Encoder())", "(Encoder(), broadcast_buffers=False)")
MASK = code_of("mask_from_a_file")


def suggested(ran):
    return shlex.split(ran.out[ran.out.index("torchfix diagnose") :].splitlines()[0])[1:]


@pytest.mark.parametrize("columns", [None, 60])
def test_the_cause_comes_with_its_diff_and_the_command_that_writes_it(columns):
    write({"train.py": TWICE, "my error.log": log_of("two_forwards")})
    ran = torchfix("diagnose", "my error.log", columns=columns)
    assert ran.status == 0 and read("train.py") == TWICE
    assert (
        ran.out.index("RuntimeError")
        < ran.out.index("train.py:19:13")
        < ran.out.index("broadcast_buffers=False)")
    )
    assert "Fixed 1 problem" in torchfix(*suggested(ran)).out
    assert read("train.py") == FIXED


def test_apply_leaves_other_bugs_alone():
    other = code_of("step_under_ddp").replace("train()", "tune()")
    report = diagnosed(log_of("two_forwards"), {"train.py": TWICE, "tune.py": other}, "--apply")
    assert [found["applied"] for found in report["findings"]] == [True]
    assert (read("train.py"), read("tune.py")) == (FIXED, other)


def test_the_same_bug_nearby_comes_after_the_cause_and_is_fixed_with_it():
    code = "import torch\n\n\nclass Net(torch.nn.Module):\n" + "".join(
        f"    def {name}(self, x):\n        return self.layer(x) + torch.arange({size})\n\n"
        for name, size in [("encode", 4), ("forward", 8)]
    )
    code += (
        "    def __init__(self):\n        super().__init__()\n        self.layer = torch.nn.Linear(8, 8)\n"
    )
    write({"net.py": code})
    frame = ("net.py", 9, "forward", "return self.layer(x) + torch.arange(8)")
    log = traceback("RuntimeError: Expected all tensors to be on the same device", frame)
    out = torchfix("diagnose", "-", "--apply", stdin=log).out
    assert out.index("net.py:9:") < out.index("The same bug nearby") < out.index("net.py:6:")
    assert read("net.py").count("device=") == 2


def test_a_guess_is_written_only_with_unsafe_fixes_and_only_where_the_log_points():
    write({"train.py": MASK, "log": log_of("mask_from_a_file")})
    ran = torchfix("diagnose", "log", "--apply")
    assert ran.status == 0 and "Nothing was changed" in ran.out and read("train.py") == MASK
    assert torchfix(*suggested(ran)).status == 0
    lines = zip(MASK.splitlines(), read("train.py").splitlines(), strict=False)
    assert next(number for number, (old, new) in enumerate(lines, 1) if old != new) == 15


def test_json_extends_that_of_check():
    (found,) = diagnosed(log_of("two_forwards"), {"train.py": TWICE})["findings"]
    (checked,) = findings("--select", "TOR501")
    assert {key: found[key] for key in checked} == checked


def test_concise():
    write({"train.py": TWICE})
    ran = torchfix("diagnose", "-", "--format", "concise", stdin=log_of("two_forwards"))
    assert ran.out == torchfix("check", "--select", "TOR501", "--format", "concise").out


def test_suppressions_and_selections_hold():
    assert causes(log_of("two_forwards"), {"train.py": TWICE}, "--ignore", "ddp") == []
    assert (
        causes(log_of("two_forwards"), {"train.py": TWICE.replace("(Encoder())", "(Encoder())  # noqa")})
        == []
    )


def test_a_file_that_cannot_be_written():
    write({"train.py": TWICE})
    Path("train.py").chmod(0o444)
    ran = torchfix("diagnose", "-", "--apply", stdin=log_of("two_forwards"))
    assert ran.refused("train.py", "read-only") and "Fixed" not in ran.out and read("train.py") == TWICE


@pytest.mark.parametrize(
    ("log", "answer"),
    [
        ("", "No error found"),
        ("epoch 1 loss 0.3\n", "No error found"),
        (traceback("KeyError: 'lr'", ("train.py", 23, "train", "loss.backward()")), "No rule explains"),
        (log_of("two_forwards", "anomaly").partition("(Triggered")[0], "ends before"),
    ],
    ids=["empty", "no error", "unknown", "cut short"],
)
def test_without_a_cause_it_says_so(log, answer):
    write({"train.py": TWICE})
    ran = torchfix("diagnose", "-", "--apply", stdin=log)
    assert (ran.status, ran.err) == (1, "") and answer in ran.out and read("train.py") == TWICE


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["missing.log"], "missing.log"),
        (["."], "folder"),
        ([""], "empty"),
        ([], "LOG"),
        (["-", "-"], "stdin"),
        (["-", "nowhere"], "nowhere"),
        (["-", "--format", "xml"], "xml"),
    ],
)
def test_wrong_usage(arguments, word):
    assert torchfix("diagnose", *arguments).refused(word)


@pytest.mark.parametrize("rule", [rule for rule in all_rules() if rule.errors], ids=lambda rule: rule.code)
def test_every_declared_error_finds_its_rule(rule):
    for piece in rule.errors:
        message = f"RuntimeError: {piece.replace('...', 'Float')}, and so on"
        assert f"# {rule.code} " in torchfix("explain", message).out
        assert rule.code in diagnosed(message)["errors"][0]["rules"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("inplace operation", "TOR501"),
        ("SAME DEVICE", "TOR601"),
        ("should match query\u2019s dtype", "TOR801"),
    ],
)
def test_explain_takes_a_few_words_of_a_message(words, code):
    assert f"# {code} " in torchfix("explain", words).out


@pytest.mark.parametrize(
    ("message", "printed"),
    [
        ("Expected all tensors to be on the same device, but found cuda:0 and cpu", ["device"]),
        ("Input type (torch.FloatTensor) and weight type (torch.cuda.FloatTensor) should be", ["device"]),
        ("mat1 and mat2 must have the same dtype, but got Float and Double", ["dtype"]),
        ("Input type (float) and bias type (double) should be the same", ["dtype"]),
        ("optimizer got an empty parameter list", []),
    ],
)
def test_advice_follows_the_message_of_a_rule_with_several(message, printed):
    advice = " ".join(diagnosed(f"RuntimeError: {message}")["errors"][0]["advice"])
    assert advice
    assert [name for name in ("device", "dtype") if f"Print `.{name}`" in advice] == printed


def test_explain_refuses_an_unknown_message():
    assert torchfix("explain", "the moon is full").refused("no rule explains")
