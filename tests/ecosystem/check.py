"""Run every rule on real projects, compare with the accepted findings, and check that the fixes hold.

python -m tests.ecosystem.check [--packages small] [--accept] [FOLDER...]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from tests.ecosystem.corpus import CACHE, TORCHFIX, add_corpus_arguments, python_files
from torchfix_codemods.rule import PASSES
from torchfix_codemods.rules import all_rules

ACCEPTED = Path(__file__).parent / "accepted"
EVERYTHING = ["--isolated", "--target-torch", "2.5", "--select", "ALL"]


def torchfix(folder, *arguments):
    done = subprocess.run([*TORCHFIX, *arguments, *EVERYTHING], cwd=folder, capture_output=True, text=True)
    if "Traceback" in done.stderr or " failed: " in done.stderr:
        sys.exit(f"{folder.name}: torchfix failed\n{done.stderr}")
    return done.stdout


def compiles(path):
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(path.read_bytes(), str(path), "exec")
    except (SyntaxError, ValueError):
        return False
    return True


def faults_of_fixing(folder):
    """What is wrong after `apply --aggressive` on a copy, and how many files it rewrote."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, folder.name)
        shutil.copytree(folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        torchfix(copy, "apply", "--aggressive")
        pairs = [(path, folder / path.relative_to(copy)) for path in python_files(copy)]
        changed = [(new, old) for new, old in pairs if new.read_bytes() != old.read_bytes()]
        faults = [f"{old} no longer compiles" for new, old in changed if not compiles(new) and compiles(old)]
        if patch := torchfix(copy, "apply", "--aggressive", "--dry-run"):
            faults.append(f"a second run changes more:\n{patch}")
    return faults, len(changed)


def differences(folder, findings, accept):
    """Only places and codes are kept, and no advice, so the records hold none of the projects' code."""
    quiet = {rule.code for rule in all_rules() if not rule.on_by_default}
    now = [
        f"{item['path']}:{item['line']}:{item['column']} {item['code']} "
        + (item["fix"]["applicability"] if item["fix"] else "report")
        for item in findings
        if item["code"] not in quiet
    ]
    pinned = folder.parent == CACHE
    record = (ACCEPTED if pinned else CACHE / "accepted") / f"{folder.name}.txt"
    if accept:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text("".join(f"{line}\n" for line in now))
    if not pinned and not record.exists():
        return []
    before = record.read_text().splitlines() if record.exists() else []
    return [f"- {line}" for line in before if line not in now] + [
        f"+ {line}" for line in now if line not in before
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    projects = add_corpus_arguments(parser)
    parser.add_argument("--accept", action="store_true", help="record today's findings as the accepted ones")
    arguments = parser.parse_args()
    failed, totals = False, Counter()
    for folder in projects(arguments):
        findings = json.loads(torchfix(folder, "check", "--format", "json"))["findings"]
        counts = Counter(item["code"] for item in findings)
        totals += counts
        lines = sum(path.read_bytes().count(b"\n") for path in python_files(folder))
        of_passes = sum(count for code, count in counts.items() if code.startswith(tuple(PASSES.values())))
        faults, rewritten = faults_of_fixing(folder)
        print(
            f"{folder.name}: {lines:,} lines, {len(findings)} findings, {of_passes} of the four passes "
            f"({10_000 * of_passes / max(lines, 1):.2f} per 10,000 lines), {rewritten} files rewritten",
            flush=True,
        )
        for problem in (*differences(folder, findings, arguments.accept), *faults):
            print(f"  {problem}")
            failed = True
    for rule in all_rules():
        if totals[rule.code]:
            print(f"{totals[rule.code]:6} {rule.code} {rule.name}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
