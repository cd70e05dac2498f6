import pytest

from torchfix_codemods import rules


@pytest.fixture
def use(monkeypatch):
    """Makes the engine run the given rules in place of the real ones."""
    monkeypatch.delenv("TORCHFIX_DEBUG", raising=False)
    return lambda *chosen: monkeypatch.setattr(rules, "all_rules", lambda: chosen)
