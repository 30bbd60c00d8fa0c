"""Times. The ledger holds them as integer UTC microseconds."""

import time
from datetime import UTC, date, datetime, timedelta

from .errors import InvalidInput

SECOND = 1_000_000
DAY = 86_400 * SECOND
FOREVER = 2**63 - 1
# Clocks differ and step back by this much. An event dated further ahead was misdated.
DRIFT = 300 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1_000


def present(latest: int) -> int:
    """Now, for a ledger whose latest commit has that time."""
    real = now()
    return latest if real < latest <= real + DRIFT else real


def parse(name: str, value: str | date) -> int:
    """Read an ISO 8601 date or time. One with no offset is UTC."""
    text = value.isoformat() if isinstance(value, date) else value
    try:
        return from_datetime(datetime.fromisoformat(text.strip().upper()))
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"`{name}` is not a time: {text[:60]!r}. "
            "Write it in ISO 8601, such as 2026-03-01 or 2026-03-01T09:00Z."
        ) from None


def parse_optional(name: str, value: str | date | None) -> int | None:
    return None if value is None else parse(name, value)


def from_datetime(moment: datetime) -> int:
    moment = moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(microseconds: int) -> datetime:
    return _EPOCH + timedelta(0, 0, microseconds)


def to_optional_datetime(microseconds: int | None) -> datetime | None:
    return None if microseconds is None or microseconds == FOREVER else to_datetime(microseconds)


def to_text(microseconds: int) -> str:
    return to_datetime(microseconds).isoformat().replace("+00:00", "Z")
