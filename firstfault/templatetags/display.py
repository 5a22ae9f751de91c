"""How values are shown. An unknown value is shown as unknown, never as zero."""

from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from attribution.categories import CATEGORIES
from attribution.pools.examining import QUEUE_WEIGHT
from ingest.values import as_text

register = template.Library()
UNKNOWN = "–"
DIFF_CLASSES = {"+": "added", "-": "removed"}


@register.filter
def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


@register.filter
def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 120_000 else f"{milliseconds / 60_000:.0f} min"


@register.filter
def dollars(amount: float | None) -> str:
    return UNKNOWN if amount is None else f"${amount:,.{2 if amount >= 0.1 or not amount else 4}f}"


@register.filter
def figure(of: dict[str, Any], address: str) -> SafeString:
    """A count on the overview, linked to the runs behind it."""
    if not of["runs"]:
        return SafeString('<span class="muted">0</span>')
    return format_html('<a href="{}?{}">{}</a>', address, of["query"], f"{of.get('lines') or of['runs']:,}")


@register.filter
def category_name(category: Any) -> str:
    return gettext(CATEGORIES[category].name) if category in CATEGORIES else ""


@register.filter
def is_weak(weight: float) -> bool:
    return weight < QUEUE_WEIGHT


@register.filter
def diff_lines(diff: str) -> list[tuple[str, str]]:
    return [(DIFF_CLASSES.get(line[:1], ""), line) for line in diff.split("\n")]


@register.filter
def text(value: Any) -> str:
    return as_text(value)
