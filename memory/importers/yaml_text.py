"""YAML with every scalar kept as the text that was typed: 007 is not 7, and NO is not false."""

from typing import Any

from ...ledger.errors import InvalidInput
from ...ledger.limits import check_json


def parse_yaml(name: str, text: str, first_line: int = 1) -> Any:
    import yaml

    try:
        value = yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as cause:
        line = f" at line {cause.problem_mark.line + first_line}" if cause.problem_mark else ""
        raise InvalidInput(f"{name} is not valid YAML{line}: {cause.problem}.") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise InvalidInput(f"{name} is not valid YAML.") from None
    # Aliases can make a short text stand for a huge value.
    check_json(name, value)
    return value
