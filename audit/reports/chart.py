"""Activity over time, as an inline drawing."""

from .markup import Content, Markup, tag
from .report import Period, ReportOverview

_WIDTH, _HEIGHT, _TOP, _BASE = 800, 170, 18, 148
_WIDEST_COLUMN = 110
_MOST_LABELS = 8
_LABELS = {
    "hour": "%d %b %H:00",
    "day": "%d %b %Y",
    "week": "%d %b %Y",
    "month": "%b %Y",
    "year": "%Y",
}


def activity_chart(overview: ReportOverview) -> Markup:
    periods = overview.activity
    column = min((_WIDTH - 60) / len(periods), _WIDEST_COLUMN)
    left = (_WIDTH - column * len(periods)) / 2
    highest = max(max(one.written, one.erased, 1) for one in periods)
    labelled_every = -(-len(periods) // _MOST_LABELS)
    shapes: list[Content] = [tag("line", x1="0", x2=str(_WIDTH), y1=str(_BASE), y2=str(_BASE))]
    for index, period in enumerate(periods):
        middle = left + column * (index + 0.5)
        shapes += _bars(period, middle, column * 0.42, highest)
        if index % labelled_every == 0:
            label = period.start.strftime(_LABELS[overview.period]).lstrip("0")
            shapes.append(_text(label, middle, _BASE + 16))
    description = f"Entries written and erased in each {overview.period}"
    key = [(tag(f"span.swatch.{name}"), name) for name in ("written", "erased")]
    return tag(
        "figure",
        tag("svg", shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=description),
        tag("figcaption.quiet.small", f"Entries in each {overview.period}:", key),
    )


def _bars(period: Period, middle: float, width: float, highest: int) -> list[Content]:
    shapes: list[Content] = []
    start = middle - (width if period.erased else width / 2)
    for name, count in (("written", period.written), ("erased", period.erased)):
        if count:
            height = max((_BASE - _TOP) * count / highest, 1.5)
            box = {"x": start, "y": _BASE - height, "width": width, "height": height}
            shapes.append(tag(f"rect.{name}", **{k: f"{v:.1f}" for k, v in box.items()}))
            shapes.append(_text(_short(count), start + width / 2, _BASE - height - 4))
        start += width
    return shapes


def _short(count: int) -> str:
    if count >= 1_000_000:
        return f"{count / 1_000_000:.1f}M"
    return f"{count / 1_000:.0f}k" if count >= 10_000 else str(count)


def _text(text: str, x: float, y: float) -> Markup:
    return tag("text", text, x=f"{x:.1f}", y=f"{y:.1f}", text_anchor="middle")
