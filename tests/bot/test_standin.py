"""The other tests mean little unless the stand-in refuses what GitHub refuses."""

import httpx

from tests.bot.standin.hub import REPOSITORY
from tests.bot.standin.server import TOKEN


def test_one_bad_anchor_loses_the_whole_review(scene):
    lines = "".join(f"line_{number} = 0\n" for number in range(1, 31))
    changed = lines.replace("line_1 = 0", "line_1 = 1").replace("line_30 = 0", "line_30 = 1")
    pull = scene.open({"a.py": changed}, {"a.py": lines})
    url = f"{scene.server.url}/api/v3/repos/{REPOSITORY}/pulls/1/reviews"
    headers = {"Authorization": f"Bearer {TOKEN}", "X-GitHub-Api-Version": "2022-11-28"}
    good = {"path": "a.py", "line": 1, "side": "RIGHT", "body": "Look"}

    def status(**change):
        review = {"commit_id": scene.hub.commit(pull.ref), "event": "COMMENT", "body": "Review"}
        review["comments"] = [good, good | change]
        return httpx.post(url, json=review, headers=headers).status_code

    span = {"start_line": 1, "start_side": "RIGHT"}
    bad = [{"line": 15}, {"path": "README.md"}, span, span | {"line": 30}, {"start_line": 1, "line": 2}]
    assert [status(**change) for change in bad] == [422] * len(bad)
    assert status(body="x" * 65_537) == 422 and pull.comments == []
    assert status(**span, line=4) == 200
