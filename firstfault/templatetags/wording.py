"""Translating the fixed words that reach a template as values."""

from typing import Any

from django import template
from django.utils.translation import gettext

from firstfault.locale.terms import SPEAKERS, terms

register = template.Library()


@register.filter
def term(value: Any) -> Any:
    """Anything but one of the product's own terms is shown as it came, and never reaches gettext."""
    return gettext(str(value)) if value and str(value) in terms() else value


@register.filter
def role_name(speaker: str) -> str:
    """An agent's own name stays as it is, even where it happens to be a term."""
    return gettext(speaker) if speaker in SPEAKERS else speaker
