"""SARIF against its schema and GitHub's rules, as Microsoft's SARIF Multitool has them."""

import json
import os
import subprocess
from pathlib import Path

from tests.bot.programs import MIXED, TWO_FORWARDS, WRAP
from tests.cli.driving import repository, torchfix
from tests.cli.programs import BROKEN, NEVER_CLEARED, NOTEBOOK, TWICE


def errors(document: dict) -> list[dict]:
    """The tool exits 0 whatever it finds."""
    Path("checked.sarif").write_text(json.dumps(document))
    command = [Path(os.environ["SARIF_MULTITOOL"], "Sarif.Multitool"), "validate", "checked.sarif"]
    command += ["--rule-kind", "Sarif;Gh", "--output", "verdict.sarif", "--log", "ForceOverwrite"]
    subprocess.run(command, check=True, env={**os.environ, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"})
    (run,) = json.loads(Path("verdict.sarif").read_bytes())["runs"]
    assert run["invocations"][0]["executionSuccessful"]
    return [result for result in run["results"] if result.get("level") == "error"]


def test_sarif_is_valid():
    odd = {"a b/é[1]%.py": TWICE, "n.ipynb": NOTEBOOK, "broken.py": BROKEN, "unsafe.py": NEVER_CLEARED}
    repository({**MIXED, **odd, "wrap.py": WRAP, "loop.py": TWO_FORWARDS})
    ran = torchfix("check", "--format", "sarif")
    assert ran.refused("broken.py"), ran.err
    document = ran.json
    assert errors(document) == []
    schema = Path(os.environ["SARIF_MULTITOOL"], "sarif-2.1.0.json")
    subprocess.run(["check-jsonschema", "--schemafile", schema, "checked.sarif"], check=True)
    # GitHub's rules are really in force: the schema allows a result without a place.
    del document["runs"][0]["results"][0]["locations"]
    assert any(error["ruleId"].startswith("GH") for error in errors(document))
