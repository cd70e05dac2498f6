import pytest

from tests.bot.programs import MIXED
from tests.cli.programs import NEVER_CLEARED, TWICE, TWICE_FIXED, WIPED

COMMIT = ("--mode", "commit")


@pytest.fixture(autouse=True)
def may_push(scene):
    scene.hub.permissions["contents"] = "write"
    scene.hub.git("config", "receive.denyNonFastForwards", "true")


def test_the_fixes_are_pushed_on_top_of_the_head_one_commit_for_each_rule(scene):
    pull = scene.open(MIXED)
    scene.push("main", {"notes.md": "Later\n"})
    head, expected = scene.hub.commit(pull.ref), scene.applied(pull.ref)
    job = scene.run(pull, *COMMIT, "--fail-on", "any")
    assert (job.ran.status, job.writes, job.outputs["fixed"]) == (0, [], "5")
    changed = scene.hub.git("diff", "--name-only", head, pull.ref).split()
    assert {name: scene.hub.file(pull.ref, name) for name in changed} == expected
    subjects = scene.hub.git("log", "--reverse", "--format=%s", f"{head}..{pull.ref}").splitlines()
    assert [subject[-7:-1] for subject in subjects] == ["TOR501", "TOR601", "TOR701"]
    pushed = scene.hub.commit(pull.ref)
    assert scene.run(pull, *COMMIT).writes == [] and scene.hub.commit(pull.ref) == pushed


def test_old_bugs_stay_and_what_is_left_is_reviewed(scene):
    files = {"both.py": WIPED + "\n\n" + TWICE, "train.py": NEVER_CLEARED}
    pull = scene.open(files, {"both.py": WIPED + "\n\n"})
    scene.run(pull)
    job = scene.run(pull, *COMMIT, "--fail-on", "any")
    assert scene.hub.file(pull.ref, "both.py").decode() == WIPED + "\n\n" + TWICE_FIXED
    assert [comment["path"] for comment in pull.comments] == ["train.py"] and job.ran.status == 1


def test_a_push_that_loses_a_race_changes_nothing(scene):
    pull = scene.open({"pairs.py": TWICE})
    newer = scene.push("later", {"notes.md": "Mine\n"}, start=pull.ref)
    scene.hub.git("config", "receive.denyNonFastForwards", "false")
    scene.server.on("GET .*receive-pack", lambda: scene.hub.git("update-ref", pull.ref, newer))
    job = scene.run(pull, *COMMIT)
    assert (job.ran.status, job.writes, job.commands, job.outputs["fixed"]) == (0, [], [], "0")
    assert scene.hub.commit(pull.ref) == newer


def test_a_commit_that_its_author_took_back_is_not_restored(scene):
    pull = scene.open({"notes.md": "Mine\n"})
    earlier = scene.hub.commit(pull.ref)
    scene.push(pull.ref, {"pairs.py": TWICE})
    scene.server.on("GET .*/compare", lambda: scene.hub.git("update-ref", pull.ref, earlier), after=True)
    scene.run(pull, *COMMIT)
    assert scene.hub.commit(pull.ref) == earlier


def test_without_the_permission_the_fixes_are_suggested(scene):
    scene.hub.permissions["contents"] = "read"
    pull = scene.open({"pairs.py": TWICE})
    (warning,) = scene.run(pull, *COMMIT).commands
    assert "`contents: write`" in warning and len(scene.suggestions(pull)) == 1


def test_a_fork_is_never_pushed_to_a_branch_of_the_same_name(scene):
    pull = scene.open({"pairs.py": TWICE}, source="someone/models")
    head = scene.hub.commit(pull.ref)
    scene.hub.git("branch", pull.branch, head)
    scene.run(pull, *COMMIT, on="workflow_run")
    assert scene.hub.commit(pull.branch) == head and len(scene.suggestions(pull)) == 1


def test_the_default_branch_is_never_pushed_to(scene):
    scene.start({})
    scene.hub.git("branch", "stable", "main")
    head = scene.push("main", {"pairs.py": TWICE})
    pull = scene.hub.add_pull("main", base="stable")
    scene.run(pull, *COMMIT)
    assert scene.hub.commit("main") == head and len(scene.suggestions(pull)) == 1
