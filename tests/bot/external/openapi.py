"""Checks the tests' exchanges with the stand-in against GitHub's OpenAPI description.

Usage: python openapi.py DESCRIPTION.json EXCHANGES.jsonl
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from jsonschema import Draft4Validator

# Every REST operation that the bot has; fewer means that the tests no longer reach one.
OPERATIONS = 13


def strict(schema: object, is_reply: bool) -> object:
    """As JSON Schema, with unknown fields refused. The stand-in's replies may leave fields out."""
    if not isinstance(schema, dict):
        return schema
    result = {key: value for key, value in schema.items() if not (is_reply and key == "required")}
    if "properties" in schema:
        result["properties"] = {name: strict(each, is_reply) for name, each in schema["properties"].items()}
        result["additionalProperties"] = False
    if "items" in schema:
        result["items"] = strict(schema["items"], is_reply)
    return {"anyOf": [{"type": "null"}, result]} if is_reply and schema.get("nullable") else result


def problems(operation: dict, exchange: dict) -> Iterator[str]:
    def check(value: object, holder: dict, is_reply: bool) -> Iterator[str]:
        schema = holder.get("schema") or holder["content"]["application/json"]["schema"]
        for error in Draft4Validator(strict(schema, is_reply)).iter_errors(value):
            yield f"{'reply' if is_reply else 'request'} {error.json_path}: {error.message[:200]}"

    parameters = {each["name"]: each for each in operation["parameters"] if each["in"] == "query"}
    for name, value in exchange["query"].items():
        if name not in parameters:
            yield f"unknown parameter {name}"
        else:
            yield from check(int(value) if value.isdecimal() else value, parameters[name], False)
    if exchange["body"] is not None or "requestBody" in operation:
        yield from check(exchange["body"], operation["requestBody"], False)
    if status := exchange.get("status"):
        if str(status) not in operation["responses"]:
            yield f"undocumented status {status}"
        elif exchange["reply"] is not None:
            yield from check(exchange["reply"], operation["responses"][str(status)], True)


def main(description: str, log: str) -> int:
    paths = json.loads(Path(description).read_bytes())["paths"]
    # The description misses that an outdated comment has no line.
    listed = paths["/repos/{owner}/{repo}/pulls/{pull_number}/comments"]["get"]["responses"]["200"]
    listed["content"]["application/json"]["schema"]["items"]["properties"]["line"]["nullable"] = True
    exchanges = [json.loads(line) for line in set(Path(log).read_text().splitlines())]
    found = {
        f"{exchange['method']} {exchange['path']}: {problem}"
        for exchange in exchanges
        for problem in problems(paths[exchange["path"]][exchange["method"].lower()], exchange)
    }
    reached = len({(exchange["method"], exchange["path"]) for exchange in exchanges})
    print(*sorted(found), f"{len(exchanges)} exchanges, {reached} of {OPERATIONS} operations", sep="\n")
    return 1 if found or reached != OPERATIONS else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
