"""Errors whose message is meant for the person who asked."""

from django.utils.translation import gettext


class RefusalError(Exception):
    """The request cannot be carried out as it stands. Pages show it, the API answers 400, commands exit 2."""


class ConflictError(RefusalError):
    """Someone or something else changed the same thing first. The API answers 409."""


class SpentLinkError(RefusalError):
    def __init__(self) -> None:
        super().__init__(gettext("That link has been used, or has expired."))
