import pytest


@pytest.fixture(params=["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def ends(request):
    """Converts code to each kind of line end in turn."""
    return lambda code: code.replace("\n", request.param)
