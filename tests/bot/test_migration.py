import pytest

from tests.bot.standin.hub import Answer
from tests.cli.programs import CLEAN, TWICE, TWICE_FIXED, WIPED

BRANCH = "torchfix-fixes/main"


@pytest.fixture
def migrate(scene):
    scene.hub.permissions["contents"] = "write"
    scene.start({"pairs.py": TWICE})
    return lambda: scene.run(None, "--mode", "pull-request")


def test_one_pull_request_is_opened_updated_and_closed(scene, migrate):
    hub = scene.hub
    job = migrate()
    (pull,) = hub.pulls.values()
    assert (job.ran.status, job.outputs["pull-request"], job.outputs["fixed"]) == (0, "1", "1")
    assert (pull.branch, pull.base) == (BRANCH, "main") and "`pairs.py:5`" in pull.body
    assert hub.file(BRANCH, "pairs.py").decode() == TWICE_FIXED

    tip = hub.commit(BRANCH)
    scene.push("main", {"notes.md": "Unrelated\n"})
    assert migrate().writes == [] and hub.commit(BRANCH) == tip

    base = scene.push("main", {"train.py": WIPED})
    assert migrate().writes == ["PATCH pulls"] and "TOR701" in pull.body
    fixed = scene.applied("main")
    assert {name: hub.file(BRANCH, name) for name in fixed} == fixed and hub.commit(f"{BRANCH}~2") == base

    scene.push("main", fixed)
    assert "pull-request" not in migrate().outputs and pull.state == "closed"


def test_a_clean_repository_gets_no_branch(scene, migrate):
    scene.push("main", {"pairs.py": CLEAN})
    assert migrate().writes == [] and scene.hub.git("branch", "--list", BRANCH) == ""


@pytest.mark.parametrize("author", ["Test", "torchfix"], ids=["added", "amended"])
def test_a_persons_commit_is_never_overwritten(scene, migrate, monkeypatch, author):
    migrate()
    if author == "torchfix":
        monkeypatch.setenv("GIT_AUTHOR_NAME", author)
        monkeypatch.setenv("GIT_AUTHOR_EMAIL", scene.hub.git("log", "-1", "--format=%ae", BRANCH))
    theirs = scene.push(BRANCH, {"notes.md": "Mine\n"})
    scene.push("main", {"train.py": WIPED})
    job = migrate()
    assert (job.ran.status, job.writes, scene.hub.commit(BRANCH)) == (0, [], theirs)
    assert "left alone" in job.commands[0]


def test_nor_is_one_that_arrives_during_the_run(scene, migrate):
    migrate()
    theirs = scene.push("later", {"notes.md": "Mine\n"}, start=BRANCH)
    scene.push("main", {"train.py": WIPED})
    scene.server.on("GET .*receive-pack", lambda: scene.hub.git("branch", "--force", BRANCH, theirs))
    assert migrate().ran.refused("could not push") and scene.hub.commit(BRANCH) == theirs


def test_declined_fixes_are_not_proposed_again(scene, migrate):
    migrate()
    scene.hub.pulls[1].state = "closed"
    assert migrate().writes == []
    scene.push("main", {"train.py": WIPED})
    assert migrate().writes == ["POST pulls"]


def test_a_failure_after_opening_does_not_open_another(scene, migrate):
    scene.server.on("POST .*/pulls$", Answer(502, "Server Error"), after=True)
    job = migrate()
    assert (job.writes, job.outputs["pull-request"]) == (["POST pulls"], "1")


def test_what_is_missing_is_named_and_a_later_run_catches_up(scene, migrate):
    scene.hub.permissions["contents"] = "read"
    job = migrate()
    assert job.ran.refused("`contents: write`") and "patch" in job.outputs and "TOR501" in job.summary
    scene.hub.permissions["contents"], scene.hub.may_open_pulls = "write", False
    assert migrate().ran.refused("Allow GitHub Actions to create")
    scene.hub.may_open_pulls = True
    assert migrate().outputs["pull-request"] == "1"
