"""Notebooks to test with."""

import json


def notebook(*cells: str, language: str = "python", **dump_options) -> bytes:
    """A Markdown cell, then these code cells, which therefore count from 2."""
    code = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": cell.splitlines(keepends=True)}
        for cell in cells
    ]
    document = {
        "cells": [{"cell_type": "markdown", "metadata": {}, "source": ["# Notes on old()"]}, *code],
        "metadata": {"kernelspec": {"language": language}},
        "nbformat": 4,
    }
    return json.dumps(document, **{"indent": 1, **dump_options}).encode()


def code_cells(data: bytes) -> list[str]:
    return ["".join(cell["source"]) for cell in json.loads(data)["cells"] if cell["cell_type"] == "code"]
