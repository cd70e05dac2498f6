from tests.bot.programs import FACTORIES, MIXED, repeated
from tests.bot.scene import fenced
from tests.cli.programs import BROKEN, TWICE, TWICE_FIXED


def reply(scene, pull, comment):
    answer = {"id": next(scene.hub.ids), "in_reply_to_id": comment["id"], "user": {"login": "contributor"}}
    pull.comments.append({**comment, **answer, "body": "Thanks"})


def test_nothing_is_said_twice_and_the_fix_clears_the_comments(scene):
    scene.hub.page_size = 1
    pull = scene.open(MIXED)
    scene.run(pull)
    assert scene.run(pull).writes == []
    # One click at a time: the other suggestions move with their lines, and stay.
    scene.push(pull.ref, scene.with_suggestions(pull, scene.suggestions(pull)[:1]))
    assert scene.run(pull).writes == ["DELETE pulls/comments", "PATCH issues/comments"]
    scene.push(pull.ref, scene.with_suggestions(pull, scene.suggestions(pull)))
    scene.run(pull)
    (summary,) = pull.conversation
    assert pull.comments == [] and len(pull.reviews) == 1 and "no problems" in summary["body"]
    assert scene.run(pull).writes == []


def test_a_shifted_line_keeps_its_comment(scene):
    pull = scene.open({"pairs.py": TWICE})
    scene.run(pull)
    scene.push(pull.ref, {"pairs.py": "# Pairs\n" + TWICE})
    assert all(write.startswith("PATCH") for write in scene.run(pull).writes)
    assert scene.with_suggestions(pull, scene.suggestions(pull)) == scene.applied(pull.ref)


def test_fixing_the_first_of_two_equal_lines_keeps_the_comment_on_the_second(scene):
    pull = scene.open({"pairs.py": repeated(2)})
    scene.run(pull)
    first, second = scene.suggestions(pull)
    scene.push(pull.ref, scene.with_suggestions(pull, [first]))
    scene.run(pull)
    assert [comment["id"] for comment in scene.suggestions(pull)] == [second["id"]]
    assert len(pull.comments) == len(pull.reviews) == 1


def test_an_outdated_comment_is_not_repeated_and_its_fix_becomes_a_patch(scene):
    pull = scene.open({"pairs.py": TWICE})
    scene.run(pull)
    scene.push(pull.ref, {"pairs.py": TWICE.replace("wrapped = ", "wrapped  = ")})
    assert scene.run(pull).writes == ["PATCH issues/comments"]
    assert "broadcast_buffers=False" in fenced(pull.conversation[0]["body"], "diff")


def test_a_suggestion_follows_a_change_around_it(scene):
    code = FACTORIES.replace(
        "        return x + torch.zeros(x.shape[0])",
        "        pad = torch.zeros(3, 3)\n        return x @ pad",
    )
    pull = scene.open({"layers.py": code})
    scene.run(pull)
    before, after = code.split("class Pad")
    scene.push(
        pull.ref,
        {"layers.py": f"{before}class Pad{after.replace(', x)', ', z)').replace('x @ pad', 'z @ pad')}"},
    )
    scene.run(pull)
    assert "z.device" in scene.suggestions(pull)[1]["body"] and len(pull.reviews) == 1
    assert scene.with_suggestions(pull, scene.suggestions(pull)) == scene.applied(pull.ref)


def test_an_answered_comment_stays_but_loses_a_suggestion_that_no_longer_holds(scene):
    pull = scene.open({"pairs.py": TWICE})
    scene.run(pull)
    reply(scene, pull, pull.comments[0])
    scene.push(pull.ref, {"pairs.py": TWICE.replace(" + wrapped(right).sum()", "")})
    scene.run(pull)
    assert len(pull.comments) == 2 and not scene.suggestions(pull)
    assert "TOR501" in pull.comments[0]["body"]
    assert scene.run(pull).writes == []


def test_a_passing_syntax_error_does_not_cost_the_comments(scene):
    pull = scene.open({"pairs.py": TWICE})
    scene.run(pull)
    for code in (TWICE + BROKEN, TWICE):
        scene.push(pull.ref, {"pairs.py": code})
        assert scene.run(pull).writes == ["PATCH issues/comments"]


def test_copied_markers_do_not_pass_for_the_bot(scene):
    pull = scene.open({"pairs.py": TWICE})
    scene.run(pull)
    for comment in (*pull.comments, *pull.conversation):
        comment["user"] = {"login": "github-actions"}
    assert scene.run(pull).writes == ["POST pulls/reviews", "POST issues/comments"]
    scene.push(pull.ref, {"pairs.py": TWICE_FIXED})
    scene.run(pull)
    assert [comment["user"]["login"] for comment in pull.comments] == ["github-actions"]


def test_a_personal_token_knows_its_own_comments(scene):
    scene.hub.login = "maintainer"
    pull = scene.open({"pairs.py": TWICE})
    assert scene.run(pull).writes and not scene.run(pull).writes


def test_past_twenty_comments_the_rest_is_a_patch_on_every_run(scene):
    pull = scene.open({"pairs.py": repeated(31)})
    scene.run(pull)
    assert len(scene.suggestions(pull)) == 20
    assert fenced(pull.conversation[0]["body"], "diff").count("broadcast_buffers=False") == 11
    assert scene.run(pull).writes == []


def test_a_long_summary_is_cut_to_fit(scene):
    pull = scene.open({"pairs.py": repeated(200)})
    scene.hub.without_patch.add("pairs.py")
    assert scene.run(pull).ran.status == 0
    assert "200 problems" in pull.conversation[0]["body"] and " more\n" in pull.conversation[0]["body"]
