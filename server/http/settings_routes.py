"""What the viewer asks about its sources and settings."""

from typing import Any

import msgspec

from ...ledger.base.errors import InvalidInput, NotFound
from ...operations import OPERATIONS
from ..core.masks import LIMITS
from ..core.service import Service
from ..sources.outside_hits import Asking, Measured, measure
from ..sources.reading import SourceRead
from ..sources.service import SourceService
from ..sources.settings import Settings


def about(service: Service, settings: Settings) -> dict[str, Any]:
    within = service.client().within
    recall = None if service.is_masked or within else settings.recall
    return {
        "in_place": isinstance(service, SourceService),
        "mask_limits": LIMITS if service.is_masked else None,
        "colours": settings.colours,
        "hide_labels": settings.hide_labels,
        "outside_recall": recall and recall.address,
        "within": within.fixed() if within else {},
        "withheld": [
            name
            for name in ("audit", "erasures")
            if not service.offers(name, OPERATIONS[name].effect, is_everyday=True)
        ],
    }


def sources(service: Service) -> list[SourceRead]:
    return service.sources() if isinstance(service, SourceService) else []


def outside_recall(service: Service, settings: Settings, arguments: dict[str, Any]) -> Measured:
    if settings.recall is None:
        raise NotFound("No outside recall is configured. Add `recall` to the file of --settings.")
    try:
        asking = msgspec.convert(arguments, Asking)
    except msgspec.ValidationError as cause:
        raise InvalidInput(f"The outside recall takes `questions`: {cause}.") from None
    return measure(service, settings.recall, asking)
