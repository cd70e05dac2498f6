"""One rule a file, in a folder for its topic. Adding the file registers the rule."""

import importlib
import pkgutil
from functools import cache

from torchfix_codemods.rule import Rule


@cache
def all_rules() -> tuple[Rule, ...]:
    modules = [
        importlib.import_module(found.name) for found in pkgutil.walk_packages(__path__, f"{__name__}.")
    ]
    rules = [value for module in modules for value in vars(module).values() if isinstance(value, Rule)]
    return tuple(sorted(rules, key=lambda rule: rule.code))
