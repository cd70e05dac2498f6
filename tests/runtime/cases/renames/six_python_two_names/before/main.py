from torch._six import PY2, PY37, FileNotFoundError, StringIO, imap

assert (PY2, PY37) == (False, True)
assert list(imap(str.strip, StringIO("a\nb\n"))) == ["a", "b"]
try:
    open("absent")
except FileNotFoundError as error:
    assert error.filename == "absent"
