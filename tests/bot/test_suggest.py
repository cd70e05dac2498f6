import itertools
from pathlib import Path

import pytest

from tests.bot.programs import LOCAL_RANK, MIXED, ONE_FORWARD, TWO_FORWARDS, WRAP
from tests.bot.scene import fenced
from tests.bot.standin.hub import REPOSITORY
from tests.bot.standin.server import BASIC
from tests.cli.driving import git, torchfix_process, untouchable
from tests.cli.programs import BROKEN, CLEAN, NEVER_CLEARED, NOTEBOOK, TWICE, TWICE_FIXED, WIPED

POSTED = ["POST pulls/reviews", "POST issues/comments"]


def test_any_suggestions_compile_and_all_of_them_equal_apply(scene):
    pull = scene.open(MIXED)
    job = scene.run(pull, via=torchfix_process)
    assert (job.ran.status, job.writes, job.commands) == (0, POSTED, [])
    suggestions = scene.suggestions(pull)
    assert len(suggestions) == len(pull.comments) == 4
    for size in range(1, 5):
        for chosen in itertools.combinations(suggestions, size):
            for path, code in scene.with_suggestions(pull, chosen).items():
                compile(code, path, "exec")
    expected = scene.applied(pull.ref)
    assert scene.with_suggestions(pull, suggestions) == expected
    assert scene.patched(pull.ref, Path(job.outputs.pop("patch")).read_bytes()) == expected
    assert job.outputs == {"findings": "5", "fixable": "5", "fixed": "0"}
    assert fenced(pull.conversation[0]["body"], "diff") is None


def test_a_clean_pull_request_hears_nothing_even_beside_old_bugs(scene):
    base = {"pairs.py": TWICE, "old.py": BROKEN}
    pull = scene.open({"pairs.py": TWICE + "\n\nSIZE = 1\n", "new.py": CLEAN}, base)
    job = scene.run(pull, "--fail-on", "any")
    assert (job.ran.status, job.writes, job.summary, job.commands) == (0, [], "", [])
    assert job.outputs == {"findings": "0", "fixable": "0", "fixed": "0"}


def test_a_renamed_file_brings_no_findings(scene):
    pull = scene.open({"pairs.py": None, "moved.py": TWICE}, {"pairs.py": TWICE})
    assert scene.run(pull).outputs["findings"] == "0"


def test_lines_are_those_of_the_head_and_the_checkout_is_untouched(scene):
    start = '"""Pairs."""\n' + "\n" * 8
    pull = scene.open({"pairs.py": start + TWICE}, {"pairs.py": start})
    scene.push("main", {"pairs.py": "# One\n# Two\n" + start, "train.py": WIPED})
    workspace = scene.checkout(pull)
    # actions/checkout leaves its own header, unless it is told not to.
    git("-C", workspace, "config", f"http.{scene.server.url}/.extraheader", f"AUTHORIZATION: basic {BASIC}")
    before = untouchable(workspace)
    scene.run(pull, workspace=workspace)
    assert scene.with_suggestions(pull, scene.suggestions(pull)) == {
        "pairs.py": (start + TWICE_FIXED).encode()
    }
    assert untouchable(workspace) == before
    assert len(git("-C", workspace, "worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("options", [[], ["--filter=blob:none", "--sparse"]], ids=["full", "sparse"])
def test_other_checkouts_work_and_keep_their_history(scene, project, options):
    pull = scene.open({"src/pairs.py": TWICE}, {"lib/clean.py": CLEAN})
    workspace = project / "clone"
    git("clone", "--single-branch", *options, scene.hub.bare.as_uri(), workspace)
    git("-C", workspace, "remote", "set-url", "origin", f"{scene.server.url}/{REPOSITORY}")
    assert scene.run(pull, workspace=workspace).writes == POSTED
    assert git("-C", workspace, "rev-parse", "--is-shallow-repository") == "false\n"


def test_a_change_that_sets_off_a_bug_elsewhere_is_commented_on_and_gets_a_patch(scene):
    pull = scene.open({"loop.py": TWO_FORWARDS}, {"loop.py": ONE_FORWARD, "wrap.py": WRAP})
    scene.run(pull)
    (comment,) = pull.comments
    assert (comment["path"], comment["original_line"]) == ("loop.py", 3)
    assert "`wrap.py:7`" in comment["body"] and not scene.suggestions(pull)
    patch = fenced(pull.conversation[0]["body"], "diff")
    assert scene.patched(pull.ref, patch.encode()) == scene.applied(pull.ref) != {}


@pytest.mark.parametrize(
    ("base", "head"),
    [
        pytest.param({}, {"a.py": TWICE.replace("\n", "\r\n")}, id="crlf"),
        pytest.param({}, {"a.ipynb": NOTEBOOK}, id="notebook"),
        pytest.param({}, {"a.py": WIPED.rstrip()}, id="no-final-newline"),
        pytest.param({}, {"a.py": LOCAL_RANK}, id="needs-an-import"),
        pytest.param(
            {"a.py": WIPED.replace("zero_grad()\n", "zero_grad()\n        print(loss)\n")},
            {"a.py": WIPED},
            id="deleted-line-inside",
        ),
    ],
)
def test_a_fix_that_cannot_be_a_suggestion_is_a_patch(scene, base, head):
    pull = scene.open(head, base)
    scene.run(pull)
    assert not scene.suggestions(pull)
    patch = fenced(pull.conversation[0]["body"], "diff")
    assert scene.patched(pull.ref, patch.encode()) == scene.applied(pull.ref) != {}
    assert scene.run(pull).writes == []


def test_a_file_too_large_for_a_diff_is_in_the_summary_only(scene):
    pull = scene.open({"pairs.py": TWICE})
    scene.hub.without_patch.add("pairs.py")
    assert scene.run(pull).writes == ["POST issues/comments"]
    assert "broadcast_buffers=False" in fenced(pull.conversation[0]["body"], "diff")


def test_bytes_that_a_comment_cannot_carry_are_only_in_the_patch_file(scene):
    code = ("# coding: latin-1\n" + TWICE.replace("(model)", "(model)  # é")).encode("latin-1")
    pull = scene.open({"pairs.py": code})
    job = scene.run(pull)
    assert not scene.suggestions(pull)
    assert "cannot be shown here" in pull.conversation[0]["body"]
    assert scene.patched(pull.ref, Path(job.outputs["patch"]).read_bytes()) == scene.applied(pull.ref)


def test_an_unsafe_fix_is_one_click_only_on_request(scene):
    pull = scene.open({"train.py": NEVER_CLEARED})
    assert "patch" not in scene.run(pull).outputs
    assert "--unsafe-fixes" in pull.comments[0]["body"] and not scene.suggestions(pull)
    pull.comments.clear()
    scene.run(pull, "--unsafe-fixes")
    assert (
        scene.with_suggestions(pull, scene.suggestions(pull))
        == scene.applied(pull.ref, "--unsafe-fixes")
        != {}
    )


def test_paths_options_and_the_configuration_of_the_head_apply(scene):
    files = {"src/pairs.py": TWICE, "src/train.py": WIPED, "src/old/train.py": WIPED, "other/train.py": WIPED}
    pull = scene.open(files | {"pyproject.toml": '[tool.torchfix]\nignore = ["ddp"]\n'})
    job = scene.run(pull, "src", "--exclude", "src/old", "--fail-on", "crash")
    assert [comment["path"] for comment in pull.comments] == ["src/train.py"]
    assert job.ran.status == 0
    assert scene.run(pull, "src", "--fail-on", "wrong-result").ran.status == 1


def test_a_broken_file_of_the_pull_request_is_named_and_the_rest_is_reviewed(scene):
    pull = scene.open({"pairs.py": TWICE, "broken.py": BROKEN})
    job = scene.run(pull)
    assert (job.ran.status, job.writes) == (2, POSTED)
    assert "Not checked: `broken.py`" in pull.conversation[0]["body"]


def test_text_from_the_pull_request_stays_text(scene):
    name = "@team #1 <b>`x`\n::error::a,b ##[group].py"
    code = WIPED.replace(
        "        optimizer.zero_grad()",
        '        print("""\n```\n::stop-commands::x\n""")\n        optimizer.zero_grad()',
    )
    pull = scene.open({name: code})
    assert scene.run(pull).commands == []
    assert scene.with_suggestions(pull, scene.suggestions(pull)) == scene.applied(pull.ref) != {}
    assert "``@team #1 <b>`x`\\n::error::a,b ##[group].py:" in pull.conversation[0]["body"]


def test_links_are_not_followed_and_no_code_is_run(scene, project):
    outside = project / "outside.py"
    outside.write_text(TWICE)
    runs = f"open({str(project / 'ran')!r}, 'w')\n"
    files = {"link.py": outside, "folder": project, "setup.py": runs + "# torch", "conftest.py": runs}
    pull = scene.open(files)
    assert scene.run(pull).outputs["findings"] == "0"
    assert scene.run(pull, "link.py").ran.refused("not in the repository")
    assert not (project / "ran").exists()
