"""The example workflows, run by act with the real action against the stand-in."""

import os
import subprocess

import pytest

from tests.bot.external.conftest import ROOT
from tests.bot.programs import MIXED
from tests.bot.standin.hub import REPOSITORY
from tests.bot.standin.server import TOKEN
from tests.cli.programs import NEVER_CLEARED, TWICE, TWICE_FIXED, WIPED

SHOW_OUTPUTS = """\
      - if: always()
        env: {RESULTS: "${{ toJSON(steps.torchfix.outputs) }}", PATCH: "${{ steps.torchfix.outputs.patch }}"}
        run: echo $RESULTS; cat "$PATCH"
"""


def example(name):
    return (ROOT / "docs" / "workflows" / name).read_text()


@pytest.fixture
def act(scene, release, project):
    def run(workflow, event, pull, checkout=None):
        (project / "workflow.yml").write_text(workflow)
        settings = scene.environment(event, scene.event(event, pull))
        command = ["act", event, "-W", project / "workflow.yml", "-e", settings["GITHUB_EVENT_PATH"]]
        command += ["-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server"]
        command += ["--action-offline-mode", "--github-instance", scene.server.url.removeprefix("http://")]
        command += ["-s", f"GITHUB_TOKEN={TOKEN}", "--local-repository", f"OWNER/torchfix@main={release}"]
        for name in ("GITHUB_API_URL", "GITHUB_SERVER_URL"):
            command += ["--env", f"{name}={settings[name]}"]
        done = subprocess.run(
            [*command, "--env", f"GITHUB_REPOSITORY={REPOSITORY}"],
            cwd=scene.checkout(checkout),
            env={**os.environ, "ACT_DISABLE_VERSION_CHECK": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        print(done.stdout)
        return done

    return run


def test_suggest_runs_nothing_of_the_pull_request(scene, act, project):
    runs = f"open({str(project / 'ran')!r}, 'w')\n"
    shadows = dict.fromkeys(["pip.py", "venv.py", "httpx.py", "torchfix_cli/__init__.py"], runs)
    pull = scene.open(MIXED | shadows)
    assert act(example("suggest.yml"), "pull_request", pull, pull).returncode == 0
    assert scene.with_suggestions(pull, scene.suggestions(pull)) == scene.applied(pull.ref) != {}
    assert not (project / "ran").exists()


def test_inputs_and_outputs_in_commit_mode(scene, act):
    scene.hub.permissions["contents"] = "write"
    files = {
        "my code/train.py": NEVER_CLEARED,
        "src/pairs.py": TWICE,
        "src/train.py": WIPED,
        "other.py": NEVER_CLEARED,
    }
    pull = scene.open(files)
    workflow = example("suggest.yml") + (
        "        id: torchfix\n"
        '        with: {mode: commit, paths: "my code\\nsrc", select: optimizer, extend-select: ddp,\n'
        '          ignore: TOR701, target-torch: "2.12", unsafe-fixes: true, fail-on: any}\n'
    )
    done = act(workflow + SHOW_OUTPUTS, "pull_request", pull, pull)
    assert done.returncode == 0
    assert scene.hub.git("diff", "--name-only", f"{pull.ref}~", pull.ref) == "my code/train.py"
    for shown in ('"findings": "1"', '"fixable": "1"', '"fixed": "1"', "+        optimizer.zero_grad()"):
        assert shown in done.stdout


def test_a_fork_fails_on_request_and_gets_its_suggestions_from_workflow_run(scene, act):
    pull = scene.open({"src/pairs.py": TWICE}, source="someone/models")
    scene.hub.permissions["pull-requests"] = "read"
    workflow = example("suggest.yml") + "        id: torchfix\n        with: {fail-on: crash, paths: src .}\n"
    done = act(workflow + SHOW_OUTPUTS, "pull_request", pull, pull)
    assert done.returncode == 1 and "read-only token" in done.stdout and '"findings": "1"' in done.stdout
    scene.hub.permissions["pull-requests"] = "write"
    assert act(example("forks.yml"), "workflow_run", pull).returncode == 0
    assert len(scene.suggestions(pull)) == 1


def test_pull_request_mode(scene, act):
    scene.hub.permissions["contents"] = "write"
    scene.start({"pairs.py": TWICE})
    done = act(example("pull-request.yml") + "        id: torchfix\n" + SHOW_OUTPUTS, "schedule", None)
    assert done.returncode == 0 and '"pull-request": "1"' in done.stdout
    assert scene.hub.file(scene.hub.pulls[1].ref, "pairs.py").decode() == TWICE_FIXED
