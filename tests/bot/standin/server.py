"""The stand-in on loopback: the API at Enterprise Server's paths, git over HTTP, and faults on request."""

import base64
import json
import os
import re
import subprocess
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.bot.standin.hub import REPOSITORY, Answer, Hub
from tests.bot.standin.rest import ROUTES

TOKEN = "ghs_StandInToken0123456789"
BASIC = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


@dataclass
class Fault:
    """`act` runs before a matching request is served, or else `after`, and may raise an `Answer`."""

    request: str
    act: Callable[[], None]
    after: bool
    times: int


class Server(HTTPServer):
    def __init__(self, hub: Hub) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.hub = hub
        self.url = self.link_url = f"http://127.0.0.1:{self.server_port}"
        self.faults: list[Fault] = []
        # Each REST request with its reply, and whatever no client should ever do.
        self.exchanges: list[dict] = []
        self.violations: list[str] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def on(self, request: str, act: Answer | Callable[[], None], after: bool = False, times: int = 1) -> None:
        """`request` is a pattern for the method and the path. The status 0 drops the connection."""

        def refuse() -> None:
            raise act

        self.faults.append(Fault(request, refuse if isinstance(act, Answer) else act, after, times))

    def strike(self, request: str, after: bool) -> None:
        for fault in self.faults:
            if fault.times and fault.after == after and re.search(fault.request, request):
                fault.times -= 1
                fault.act()


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def log_message(self, *_arguments: object) -> None:
        pass

    def _serve(self) -> None:
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {self.path}"
        try:
            self.server.strike(request, after=False)
            if address.path.startswith("/api/"):
                reply = self._api(address.path, dict(parse_qsl(address.query)), body)
            else:
                reply = self._git(address.path, address.query, body)
            self.server.strike(request, after=True)
        except Answer as answer:
            reply = answer.status, answer.headers, json.dumps({"message": answer.message}).encode()
        except Exception:
            self.server.violations.append(f"{request}: {traceback.format_exc()}")
            reply = 400, {}, b"{}"
        status, headers, content = reply
        if status:
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def _api(self, path: str, query: dict[str, str], body: bytes) -> tuple[int, dict, bytes]:
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            raise Answer(401, "Bad credentials")
        assert self.headers["X-GitHub-Api-Version"] == "2022-11-28"
        fields = json.loads(body) if body else None
        if path == "/api/graphql":
            assert fields["query"].split() == ["query", "{", "viewer", "{", "login", "}", "}"]
            return 200, {}, json.dumps({"data": {"viewer": {"login": self.server.hub.login}}}).encode()
        for (method, template), handler in ROUTES.items():
            pattern = re.sub(r"{\w+}", "([^/]+)", template.replace("{owner}/{repo}", REPOSITORY))
            if method == self.command and (found := re.fullmatch("/api/v3" + pattern, path)):
                exchange = {"method": method, "path": template, "query": query, "body": fields}
                self.server.exchanges.append(exchange)
                document = handler(self.server.hub, query if method == "GET" else fields, *found.groups())
                document, headers = (
                    self._page(document, path, query) if isinstance(document, list) else (document, {})
                )
                status = (
                    204 if document is None else 201 if method == "POST" and "reviews" not in path else 200
                )
                content = json.dumps(document).encode()
                exchange.update(status=status, reply=json.loads(content))
                return status, headers, b"" if document is None else content
        raise AssertionError("no such endpoint")

    def _page(self, items: list, path: str, query: dict[str, str]) -> tuple[list, dict]:
        size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
        assert size <= 100
        size = min(size, self.server.hub.page_size)
        link = f'<{self.server.link_url}{path}?{urlencode({**query, "page": page + 1})}>; rel="next"'
        return items[(page - 1) * size : page * size], {"Link": link} if page * size < len(items) else {}

    def _git(self, path: str, query: str, body: bytes) -> tuple[int, dict, bytes]:
        """A private repository: even reading takes the token."""
        given = self.headers.get_all("Authorization", [])
        assert len(given) < 2, "duplicate header: Authorization"
        if [value.split()[-1] for value in given] != [BASIC]:
            raise Answer(401, "Bad credentials", {"WWW-Authenticate": "Basic"})
        hub = self.server.hub
        hub.need("contents", "write" if "receive-pack" in self.path else "read")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(hub.bare.parent.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path.replace(REPOSITORY, f"{REPOSITORY}.git"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content
