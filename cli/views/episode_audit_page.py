"""One line for each episode, naming only the checks that did not pass."""

from msgspec.structs import asdict

from ...memory.compliance.verification import EpisodeAudit
from ...memory.core.results import Page
from ..output.layout import paging, table


def render(page: Page[EpisodeAudit]) -> str:
    rows = [
        asdict(one) | {"statuses": {k: v for k, v in one.statuses.items() if v in ("warn", "fail")}}
        for one in page.items
    ]
    return "\n".join(table(rows) + paging(asdict(page)))


def exit_status(page: Page[EpisodeAudit]) -> int:
    return int(any(one.verdict == "fail" for one in page.items))
