"""A search for harm: working programs are generated, and run before and after plain `torchfix apply`.

    python -m tests.harm.search --programs 5000 [--first SEED] [--family NAME] [--keep FOLDER]
                                [--torchfix COMMAND]

A program offers several uses, such as with a GPU, scripted or in half precision. It counts as working if one
of them does, and each that does must give the same result afterwards. The GPU is the model of CUDA in
tests/runtime. The double forward under DDP is left out, because the gate accepts that fix's risk.
"""

import argparse
import contextlib
import difflib
import gc
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from tests.cli.driving import torchfix, write
from tests.harm import leaves, migrations, placement, precision, training
from tests.harm.parts import Draft

# With their shares of the programs.
FAMILIES = {
    placement.factory_in_module: 6,
    placement.factory_in_function: 1,
    placement.batches: 2,
    placement.hosts: 0.4,
    placement.loads: 0.3,
    precision.attention: 2,
    precision.fills: 1,
    precision.factory_dtype: 1,
    precision.numpy_data: 0.7,
    precision.numpy_batches: 0.7,
    precision.views: 0.7,
    training.loop: 2,
    training.in_place: 1,
    training.wrapped: 1,
    leaves.own_weights: 0.7,
    migrations.old_spellings: 4,
}
_FIXED = re.compile(r"^Fixed .*\n(?: .*\n)+", re.MULTILINE)


def generate(seed):
    """The family and the program, which depend on nothing but the seed."""
    draw = Draft(seed)
    (family,) = draw.choices(list(FAMILIES), list(FAMILIES.values()))
    family(draw)
    return family.__name__, draw.program()


def apply(folder, rules=None):
    """Returns how it failed, if it did. `rules` counts the programs that each rule fixes."""
    with contextlib.chdir(folder):
        ran = torchfix("apply", "--jobs", "1", ".")
    if rules is not None and (table := _FIXED.search(ran.out + ran.err)):
        rules.update(re.findall(r"TOR\d+", table[0]))
    return "" if ran.status == 0 else f"torchfix failed: {ran.err}"


def apply_with(command, folder):
    done = subprocess.run([*shlex.split(command), "apply", "."], cwd=folder, capture_output=True, text=True)
    return "" if done.returncode == 0 else f"torchfix failed: {done.stderr}"


def examine(program, scratch, rewrite):
    """The patch, and the harm that it does. None for a program that does not work."""
    from tests.harm import running

    before, after = scratch / "before", scratch / "after"
    write(program.files, before)
    outcomes = {each: running.run(before, *each) for each in program.runs}
    working = {each: outcome for each, outcome in outcomes.items() if not outcome.error}
    if not working:
        return None
    write(program.files, after)
    harm = [failure] if (failure := rewrite(after)) else []
    patch = "".join(
        line
        for name, text in program.files.items()
        for line in difflib.unified_diff(
            text.splitlines(True), (after / name).read_text().splitlines(True), name, name, n=1
        )
    )
    for (use, gpu), outcome in working.items() if patch else ():
        if change := running.difference(outcome, running.run(after, use, gpu)):
            harm.append(f"use {use}, {'with' if gpu else 'without'} a GPU, {change}")
    return patch, harm


def search(count, first=0, family="", keep=None, rewrite=apply):
    """Counts distinct working programs by family: all, those that get a fix, and those that it harms."""
    os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1", TORCHFIX_DEBUG="1")
    from tests.harm import running

    # Or each collection, which torchfix asks for, walks all of torch.
    gc.freeze()
    tried, fixed, harmed, seen = Counter(), Counter(), Counter(), set()
    with running.process_group():
        for seed in itertools.count(first):
            if tried.total() == count:
                break
            name, program = generate(seed)
            if not re.match(family, name) or (text := str(program.files)) in seen:
                continue
            seen.add(text)
            # An operator that raises while it is traced leaves a graph on which torch can segfault.
            if "jit.trace" in text and ("suppress(" in text or "except" in text):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                if not (verdict := examine(program, Path(scratch), rewrite)):
                    continue
                patch, harm = verdict
                tried[name] += 1
                fixed[name] += bool(patch)
                harmed[name] += bool(harm)
                if harm:
                    print(f"HARM with seed {seed} ({name})", *harm, patch, sep="\n", flush=True)
                if harm and keep:
                    shutil.copytree(scratch, keep / str(seed), dirs_exist_ok=True)
    return tried, fixed, harmed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--family", default="", choices=[each.__name__ for each in FAMILIES])
    parser.add_argument("--keep", type=Path, help="a folder for the harmed programs, before and after")
    parser.add_argument("--torchfix", metavar="COMMAND", help="another release, in place of this checkout")
    given, rules = parser.parse_args(), Counter()
    rewrite = partial(apply_with, given.torchfix) if given.torchfix else partial(apply, rules=rules)
    counts = search(given.programs, given.first, given.family, given.keep, rewrite)
    print(f"{'':20}{'programs':>10}{'fixed':>10}{'harmed':>10}")
    for name in sorted(counts[0]):
        print(f"{name:20}", *(f"{each[name]:10}" for each in counts), sep="")
    print(f"{'all':20}", *(f"{each.total():10}" for each in counts), sep="")
    print(*(f"{code}: {rules[code]}" for code in sorted(rules)), sep=", ")
    return int(counts[2].total() > 0)


if __name__ == "__main__":
    sys.exit(main())
