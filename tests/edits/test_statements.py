import pytest

from tests.edits.editing import File
from tests.source.notebooks import code_cells, notebook
from torchfix_codemods.edits import statements
from torchfix_codemods.findings import Declined


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x()\na()\nb()\n", "a()\nx()\nb()\n"),
        ("x()\na()", "a()\nx()"),
        ("a()\nb()\nx()", "a()\nx()\nb()"),
        ("b\n# why\nx()  # how\n# a\na()  # é\n", "b\n# a\na()  # é\n# why\nx()  # how\n"),
        ("#!/bin/python\n# coding: utf-8\nx()\na()\n", "#!/bin/python\n# coding: utf-8\na()\nx()\n"),
        ("# %%\nx()\na()\n", "# %%\na()\nx()\n"),
        ("s = '''\n# text'''\nx()\na()\n", "s = '''\n# text'''\na()\nx()\n"),
        ("b\n\nx()\n\na()\n", "b\n\na()\nx()\n"),
        ("x();\na()\n", "a()\nx();\n"),
        ("x(1,\n  2)\nif c:\n\ta()\n", "if c:\n\ta()\n\tx(1,\n\t  2)\n"),
        ("x('''\n  s\n''')\nif c:\n  a()\n", "if c:\n  a()\n  x('''\n  s\n''')\n"),
        ("x = 1 + \\\n  2\nif c:\n  a()\n", "if c:\n  a()\n  x = 1 + \\\n    2\n"),
        ("x = 's\\\n t'\nif c:\n  a()\n", "if c:\n  a()\n  x = 's\\\n t'\n"),
        ("if c:\n  b\n  x()\n\x0ca()\n", "if c:\n  b\n\x0ca()\nx()\n"),
        ("x()\nasync with c:\n  b\n  # end\n# next\n", "async with c:\n  b\n  # end\nx()\n# next\n"),
        ("async with c:\n  b\n  x()\n", "async with c:\n  b\nx()\n"),
        ("async with c:\n  b\n  x()", "async with c:\n  b\nx()"),
        ("async with c:\n  x()  # why\n", "async with c:\n  pass\nx()  # why\n"),
        ("a()\nx()\n", "a()\nx()\n"),
    ],
)
def test_move_after(before, after, ends):
    file = File(ends(before))
    assert file.after(statements.move_after(file.statement("x"), file.statement("a"))) == ends(after)


@pytest.mark.parametrize(
    ("before", "moved", "after"),
    [
        ("b\n# a\na()\n# x\nx()\n", "x", "b\n# x\nx()\n# a\na()\n"),
        ("a()\nx()", "x", "x()\na()"),
        ("async with c:\n    x()\n    b\n", "x", "x()\nasync with c:\n    b\n"),
        (
            "for i in r:\n  a()\nif c:\n  x()\n\n  y\n",
            "if",
            "for i in r:\n  if c:\n    x()\n\n    y\n  a()\n",
        ),
        ("a()\n@d\n@(\n  e)\ndef f(): pass\n", "def", "@d\n@(\n  e)\ndef f(): pass\na()\n"),
    ],
)
def test_move_before(before, moved, after, ends):
    file = File(ends(before))
    assert file.after(statements.move_before(file.statement(moved), file.statement("a"))) == ends(after)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("x(); b\na()\n", "shares its line"),
        ("b; x()\na()\n", "shares its line"),
        ("x()\na(); b\n", "shares its line"),
        ("if c: x()\na()\n", "shares its line"),
        ("if c: \\\n  x()\na()\n", "shares its line"),
        ("x()\nif c: a()\n", "shares its line"),
        ("if c:\n  x()\na()\n", "only statement"),
    ],
)
def test_a_move_that_is_declined(code, reason, ends):
    file = File(ends(code))
    with pytest.raises(Declined, match=reason):
        statements.move_after(file.statement("x"), file.statement("a"))


def test_a_statement_is_not_moved_into_itself_nor_an_elif_anywhere():
    file = File("if c:\n  a()\nelif d:\n  b\n")
    with pytest.raises(Declined, match="into itself"):
        statements.move_after(file.statement("if"), file.statement("a"))
    with pytest.raises(Declined, match="elif"):
        statements.insert_before(file.statement("elif"), "x()")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a()\n", "a()\nif n:\n    new('''\n    s''')\n"),
        ("def f():\n\ta()  # a", "def f():\n\ta()  # a\n\tif n:\n\t\tnew('''\n    s''')"),
        ("a()\nif c:\n  b\n", "a()\nif n:\n  new('''\n    s''')\nif c:\n  b\n"),
    ],
)
def test_new_code_takes_the_style_of_the_file(before, after, ends):
    file = File(ends(before))
    assert file.after(statements.insert_after(file.statement("a"), "if n:\n    new('''\n    s''')")) == ends(
        after
    )


def test_a_new_line_copies_the_end_of_its_neighbour():
    file = File("a\r\nb\nc\r\n")
    assert file.after(statements.insert_after(file.statement("b"), "x")) == "a\r\nb\nx\nc\r\n"


def test_insert_before_goes_above_the_comments_but_never_above_a_docstring():
    file = File("def f():\n    'doc'\n    # a\n    a()\n")
    edits = statements.insert_before(file.statement("a"), "x()")
    assert file.after(edits) == "def f():\n    'doc'\n    x()\n    # a\n    a()\n"
    with pytest.raises(Declined, match="docstring"):
        statements.insert_before(file.statement("'doc'"), "x()")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\nx()\nb\n", "a\nb\n"),
        ("a\nx()", "a"),
        ("x()\n", ""),
        ("a\n\nx()\n\nb\n", "a\n\nb\n"),
        ("# above\nx(1,  # one\n  2)  # two\nb\n", "# above\n# one\n# two\nb\n"),
        ("if c:\n  x()\n", "if c:\n  pass\n"),
        ("if c:\n  x()  # why", "if c:\n  # why\n  pass"),
    ],
)
def test_remove(before, after, ends):
    file = File(ends(before))
    assert file.after(statements.remove(file.statement("x"))) == ends(after)


def test_wrap_in_if(ends):
    file = File(ends("for i in r:\n  # why\n  x('''\n  s''',\n    2)  # how"))
    edits = statements.wrap_in_if(file.statement("x"), "c")
    assert file.after(edits) == ends("for i in r:\n  # why\n  if c:\n    x('''\n  s''',\n      2)  # how")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("self.x = g(a)  # why", "put('x', g(a))  # why"),
        ("self.x: T['='] = g(\n  a,  # a\n)", "put('x', g(\n  a,  # a\n))"),
        ("(self.x) = (  # why\n  a + b\n)", "put('x', (  # why\n  a + b\n))"),
        ("self.x = a, b", "put('x', (a, b))"),
        ("self.x = \\\n  a", "put('x', a)"),
        ("if c: self.x=a; b", "if c: put('x', a); b"),
    ],
)
def test_replace_assignment(before, after, ends):
    file = File(ends(before))
    statement = file.statement("(" if before.startswith("(") else "self")
    assert file.after(statements.replace_assignment(statement, "put('x', ", ")")) == ends(after)


@pytest.mark.parametrize("code", ["x = y = 1", "x: int"])
def test_only_a_plain_assignment_is_replaced(code):
    with pytest.raises(Declined, match="one value to one target"):
        statements.replace_assignment(File(code).statement("x"), "f(", ")")


def test_edits_stay_inside_their_cell():
    file = File(notebook("b\n# end", "x()\na()", "  # start\nc"), "a.ipynb")
    x, a = file.statement("x"), file.statement("a")
    assert code_cells(file.after(statements.move_after(x, a))) == ["b\n# end", "a()\nx()", "  # start\nc"]
    assert code_cells(file.after(statements.insert_before(x, "n")))[:2] == ["b\n# end", "n\nx()\na()"]
    assert code_cells(file.after(statements.remove(a)))[1] == "x()"
    with pytest.raises(Declined, match="another cell"):
        statements.move_after(x, file.statement("c"))
