"""The REST endpoints that the bot may use, with GitHub's rules for each. Anything else is a 404."""

from collections.abc import Callable

from tests.bot.standin.hub import BOT, REPOSITORY, Answer, Hub, Pull, hunks_of

MAX_BODY = 65_536
ROUTES: dict[tuple[str, str], Callable] = {}


def route(method: str, path: str, permission: str = "pull-requests") -> Callable:
    """`path` is spelled as in GitHub's OpenAPI description. A handler gets the query or the body first."""

    def register(handler: Callable) -> Callable:
        def guarded(hub: Hub, *arguments: object) -> object:
            hub.need(permission, "read" if method == "GET" else "write")
            return handler(hub, *arguments)

        ROUTES[method, "/repos/{owner}/{repo}/" + path] = guarded
        return handler

    return register


def _check(condition: object, message: str) -> None:
    if not condition:
        raise Answer(422, message)


def _text(fields: dict) -> str:
    _check(0 < len(fields.get("body", "")) <= MAX_BODY, "Body is blank or too long")
    return fields["body"].strip()


def _pull(hub: Hub, number: str) -> Pull:
    if int(number) not in hub.pulls:
        raise Answer(404, "Not Found")
    return hub.pulls[int(number)]


def _own(hub: Hub, kind: str, key: str) -> tuple[list[dict], dict]:
    for pull in hub.pulls.values():
        for comment in getattr(pull, kind):
            if comment["id"] == int(key):
                # GitHub would allow it, which is worse.
                assert comment["user"]["login"] == hub.login, "the bot touched someone else's comment"
                return getattr(pull, kind), comment
    raise Answer(404, "Not Found")


@route("GET", "compare/{basehead}", "contents")
def compare(hub, _query, basehead):
    base, head = map(hub.commit, basehead.split("..."))
    people = [
        line.split("\0")
        for line in hub.git("log", "--format=%an%x00%ae%x00%cn%x00%ce", f"{base}..{head}").splitlines()
    ]
    commits = [
        {"commit": {"author": {"name": a, "email": b}, "committer": {"name": c, "email": d}}}
        for a, b, c, d in people
    ]
    start = hub.git("merge-base", base, head)
    return {"merge_base_commit": {"sha": start}, "total_commits": len(commits), "commits": commits[:250]}


@route("GET", "pulls")
def list_pulls(hub, query):
    return [
        hub.describe(pull)
        for pull in reversed(hub.pulls.values())
        if query.get("state", "open") in (pull.state, "all")
        and query.get("head") in (None, f"{pull.source.partition('/')[0]}:{pull.branch}")
        and query.get("base") in (None, pull.base)
    ]


@route("POST", "pulls")
def open_pull(hub, fields):
    if not hub.may_open_pulls and hub.login == BOT:
        raise Answer(403, "GitHub Actions is not permitted to create or approve pull requests.")
    head = f"{REPOSITORY.partition('/')[0]}:{fields['head']}"
    _check(not list_pulls(hub, {"head": head, "base": fields["base"]}), "A pull request already exists")
    _check(hub.git("rev-list", f"{fields['base']}..{fields['head']}"), "No commits between the branches")
    given = {"base": fields["base"], "title": fields["title"], "body": _text(fields)}
    return hub.describe(hub.add_pull(fields["head"], author=hub.login, **given))


@route("GET", "pulls/{pull_number}")
def get_pull(hub, _query, number):
    return hub.describe(_pull(hub, number))


@route("PATCH", "pulls/{pull_number}")
def update_pull(hub, fields, number):
    pull = _pull(hub, number)
    pull.body, pull.state = _text(fields), fields.get("state", pull.state)
    return hub.describe(pull)


@route("GET", "pulls/{pull_number}/files")
def list_files(hub, _query, number):
    pull = _pull(hub, number)
    return [
        {"filename": name} | ({"patch": patch} if patch and name not in hub.without_patch else {})
        for name, patch in hub.patches(pull, pull.ref).items()
    ][:3000]


@route("POST", "pulls/{pull_number}/reviews")
def create_review(hub, fields, number):
    pull = _pull(hub, number)
    commit = fields.get("commit_id")
    _check(
        commit in hub.git("rev-list", f"{pull.base}..{pull.ref}").split(),
        "The commit is not in the pull request",
    )
    _check(fields.get("event") == "COMMENT", "The review would stay pending, or pass judgement")
    review = {"id": next(hub.ids), "body": _text(fields), "commit_id": commit}
    patches, comments = hub.patches(pull, commit), []
    for comment in fields["comments"]:
        start, end = comment.get("start_line"), comment["line"]
        _check(comment["side"] == "RIGHT" and comment.get("start_side") == (start and "RIGHT"), "Wrong side")
        _check(start is None or start < end, "The start line must precede the end line")
        hunks = hunks_of(patches.get(comment["path"], ""))
        _check(any(end in hunk and (start or end) in hunk for hunk in hunks), "Line could not be resolved")
        place = {"path": comment["path"], "original_start_line": start, "original_line": end}
        written = {"id": next(hub.ids), "user": {"login": hub.login}, "body": _text(comment)}
        comments.append({**written, **place, "original_commit_id": commit})
    pull.reviews.append(review)
    pull.comments += comments
    if len(comments) >= 30:
        raise Answer(502, "Server Error")
    return review


@route("GET", "pulls/{pull_number}/comments")
def list_review_comments(hub, _query, number):
    pull = _pull(hub, number)
    return [hub.placed(pull, comment) for comment in pull.comments]


@route("PATCH", "pulls/comments/{comment_id}")
def update_review_comment(hub, fields, key):
    _, comment = _own(hub, "comments", key)
    comment["body"] = _text(fields)
    return {"id": comment["id"]}


@route("DELETE", "pulls/comments/{comment_id}")
def delete_review_comment(hub, _fields, key):
    comments, comment = _own(hub, "comments", key)
    comments.remove(comment)


@route("GET", "issues/{issue_number}/comments")
def list_conversation(hub, _query, number):
    return _pull(hub, number).conversation


@route("POST", "issues/{issue_number}/comments")
def add_to_conversation(hub, fields, number):
    comment = {"id": next(hub.ids), "user": {"login": hub.login}, "body": _text(fields)}
    _pull(hub, number).conversation.append(comment)
    return comment


@route("PATCH", "issues/comments/{comment_id}")
def update_conversation(hub, fields, key):
    _, comment = _own(hub, "conversation", key)
    comment["body"] = _text(fields)
    return comment
