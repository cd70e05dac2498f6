from pathlib import Path

import pytest

from tests.bot.scene import fenced
from tests.bot.standin.hub import Answer
from tests.bot.standin.server import TOKEN
from tests.cli.driving import torchfix
from tests.cli.programs import CLEAN, TWICE, WIPED

REVIEW = "POST .*/reviews"


@pytest.fixture
def pull(scene):
    return scene.open({"pairs.py": TWICE})


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (Answer(429, "Slow down", {"retry-after": "7"}), 7),
        (Answer(403, "Forbidden", {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1030"}), 31),
        (Answer(403, "You have exceeded a secondary rate limit"), 60),
    ],
)
def test_throttling_is_waited_out(scene, pull, waits, answer, seconds):
    scene.server.on(REVIEW, answer)
    assert scene.run(pull).ran.status == 0
    assert (waits, len(pull.reviews)) == ([seconds], 1)


@pytest.mark.parametrize(("after", "waited"), [("1", [1, 1, 1]), ("3600", [])])
def test_endless_throttling_ends_in_annotations(scene, pull, waits, after, waited):
    scene.server.on(REVIEW, Answer(429, "Slow down", {"retry-after": after}), times=99)
    job = scene.run(pull)
    assert job.ran.refused("rate limit") and waits == waited
    assert job.commands[0].startswith("::error ") and "patch" in job.outputs


@pytest.mark.parametrize("request_", [REVIEW, "POST .*/issues/1/comments"])
@pytest.mark.parametrize(("status", "after"), [(502, True), (502, False), (0, True)])
def test_a_failed_post_is_made_exactly_once(scene, pull, request_, status, after):
    scene.server.on(request_, Answer(status, "Server Error"), after)
    assert scene.run(pull).ran.status == 0
    assert len(pull.reviews) == len(pull.comments) == len(pull.conversation) == 1


def test_a_failed_read_is_repeated(scene, pull):
    scene.server.on("GET .*/files", Answer(503, "Unavailable"))
    scene.run(pull)
    assert len(scene.suggestions(pull)) == 1


def test_a_refused_review_falls_back_to_the_summary(scene, pull):
    scene.server.on(REVIEW, Answer(422, "Line could not be resolved"))
    assert scene.run(pull).ran.status == 0
    patch = fenced(pull.conversation[0]["body"], "diff")
    assert scene.patched(pull.ref, patch.encode()) == scene.applied(pull.ref)


def test_nothing_is_posted_once_the_head_has_moved(scene, pull):
    newer = scene.push("later", {"pairs.py": CLEAN}, start=pull.ref)
    scene.server.on("GET .*/files", lambda: scene.hub.git("update-ref", pull.ref, newer))
    job = scene.run(pull)
    assert (job.ran.status, job.writes) == (0, []) and "newer commit" in job.ran.out


def test_nothing_is_posted_on_a_closed_pull_request(scene, pull):
    pull.state = "closed"
    assert scene.run(pull).writes == []


def test_a_fork_gets_annotations_and_then_suggestions_from_workflow_run(scene, waits):
    pull = scene.open({"pairs.py": TWICE}, source="someone/models")
    scene.hub.permissions["pull-requests"] = "read"
    job = scene.run(pull)
    annotation, why = job.commands
    assert (job.ran.status, waits) == (0, [])
    assert "file=pairs.py,line=5," in annotation and "forks" in why and "workflow_run" in why
    assert scene.patched(pull.ref, fenced(job.summary, "diff").encode()) == scene.applied(pull.ref)
    assert scene.patched(pull.ref, Path(job.outputs["patch"]).read_bytes()) == scene.applied(pull.ref)

    scene.hub.permissions["pull-requests"] = "write"
    job = scene.run(pull, on="workflow_run")
    assert scene.with_suggestions(pull, scene.suggestions(pull)) == scene.applied(pull.ref)
    assert not (job.workspace / "pairs.py").exists()


def test_workflow_run_leaves_a_pull_request_that_has_moved_on(scene):
    pull = scene.open({"pairs.py": TWICE}, source="someone/models")
    newer = scene.push("later", {"train.py": WIPED}, start=pull.ref)
    scene.server.on(r"GET .*/pulls\?", lambda: scene.hub.git("update-ref", pull.ref, newer))
    job = scene.run(pull, on="workflow_run")
    assert (job.ran.status, job.writes) == (0, []) and "No open pull request" in job.ran.out


def test_a_missing_permission_is_named(scene, pull):
    scene.hub.permissions = {"contents": "read"}
    job = scene.run(pull, "--fail-on", "any")
    assert job.ran.status == 1 and "`pull-requests: write`" in job.commands[-1]
    assert scene.run(pull, on="workflow_run").ran.refused("`pull-requests: write`")
    scene.hub.permissions = {}
    job = scene.run(pull)
    assert job.ran.refused("`contents: read`") and job.outputs == {}


def test_the_token_stays_with_the_api_and_out_of_the_log(scene):
    pull = scene.open({"pairs.py": TWICE, "train.py": WIPED})
    scene.server.on("GET .*/compare", Answer(400, f"Bad header {TOKEN} ##[error]"))
    job = scene.run(pull)
    assert job.ran.refused("Bad header ***") and not job.commands
    # The same server under another name.
    scene.hub.page_size, scene.server.link_url = 1, scene.server.url.replace("127.0.0.1", "localhost")
    assert scene.run(pull).ran.refused("outside GITHUB_API_URL")


def test_a_wrong_set_up_is_one_line(scene, pull, project):
    workspace = scene.checkout(pull)
    (project / "empty.json").write_text("[]")
    for settings, words in [
        ({"GITHUB_TOKEN": ""}, "GITHUB_TOKEN is not set"),
        ({"GITHUB_TOKEN": f"{TOKEN}\né"}, "GITHUB_TOKEN holds"),
        ({"GITHUB_TOKEN": "expired"}, "GITHUB_TOKEN is wrong"),
        ({"GITHUB_API_URL": "127.0.0.1"}, "GITHUB_API_URL"),
        ({"GITHUB_REPOSITORY": "models"}, "owner/name"),
        ({"GITHUB_EVENT_NAME": "push"}, "`push` event has no pull request"),
        ({"GITHUB_EVENT_PATH": "README.md"}, "not JSON"),
        ({"GITHUB_EVENT_PATH": "absent.json"}, "no such file"),
        ({"GITHUB_EVENT_PATH": str(project / "empty.json")}, "`pull_request`"),
    ]:
        assert scene.run(pull, workspace=workspace, **settings).ran.refused(words)
    for arguments, words in [
        (["--mode", "pull-request"], "schedule"),
        (["--select", "dpp"], "ddp"),
        (["absent"], "no such file"),
        (["-"], "stdin"),
    ]:
        assert scene.run(pull, *arguments, workspace=workspace).ran.refused(words)
    assert scene.run(pull, workspace=project).ran.refused("actions/checkout")
    assert torchfix("pr").refused("GitHub Actions")
