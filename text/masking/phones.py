"""Telephone numbers, by the world's numbering plans."""

import re
from functools import lru_cache

# Without its country code, a number is tried against these plans. With all of them, nearly any
# run of digits would be somebody's number.
_WITH_LEADING_ZERO = ("GB", "DE", "FR", "IT", "NL", "BE", "CH", "SE", "AU", "JP", "KR", "IN", "ZA")
_GROUPED = ("US", "BR", "CN", "IN", "RU", "MX", "ES")
_CHINESE_MOBILE = r"1[3-9]\d{9}"


@lru_cache(maxsize=4096)
def is_phone_number(written: str) -> bool:
    # Imported here, so that the hook, which masks only secrets, never loads it.
    from phonenumbers import Leniency, PhoneNumberMatcher

    def reads_as(region: str | None, leniency: int) -> bool:
        return any(
            _digits(match.raw_string) == _digits(written)
            for match in PhoneNumberMatcher(written, region, leniency)
        )

    start = written.lstrip("(")
    if start.startswith("+"):
        return not re.fullmatch(r"\+\d+\.\d+", written) and reads_as(None, Leniency.POSSIBLE)
    if start.startswith("00"):
        # Padded serial numbers begin so too, and a bare one has to be a number that is in use.
        return reads_as("GB", Leniency.VALID if written.isdigit() else Leniency.POSSIBLE)
    if start.startswith("0"):
        regions: tuple[str, ...] = ("US", *_WITH_LEADING_ZERO)
        return len(_digits(written)) >= 9 and any(reads_as(one, Leniency.VALID) for one in regions)
    if written.isdigit():
        is_chinese = re.fullmatch(_CHINESE_MOBILE, written) and reads_as("CN", Leniency.VALID)
        return bool(is_chinese) or reads_as("US", Leniency.VALID)
    return any(reads_as(one, Leniency.EXACT_GROUPING) for one in _GROUPED)


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
