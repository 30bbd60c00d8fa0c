"""YAML with every scalar kept as the text that was typed: 007 is not 7, and NO is not false."""

from typing import Any

from ..ledger.base.errors import InvalidInput
from ..ledger.base.limits import check_json


class RefusesRepeatedKeys:
    """For a loader's bases. PyYAML alone keeps the last value, and drops the others unsaid."""

    def compose_mapping_node(self, anchor: Any) -> Any:
        import yaml

        node = super().compose_mapping_node(anchor)  # type: ignore[misc]
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                problem = f"{key.value[:60]!r} is there twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def parse_yaml(name: str, text: str, first_line: int = 1) -> Any:
    import yaml

    try:
        value = yaml.load(text, type("Loader", (RefusesRepeatedKeys, yaml.BaseLoader), {}))
    except yaml.MarkedYAMLError as cause:
        line = f" at line {cause.problem_mark.line + first_line}" if cause.problem_mark else ""
        raise InvalidInput(f"{name} is not valid YAML{line}: {cause.problem}.") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise InvalidInput(f"{name} is not valid YAML.") from None
    # Aliases can make a short text stand for a huge value.
    check_json(name, value)
    return value
