"""Brings the catalogues up to date with the source in the current folder. `make messages` runs it."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import makemessages
from django.utils.translation import to_locale


class Extract(makemessages.Command):
    """Django's `makemessages`, over the product's own folders and its list of terms."""

    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self.listed = scratch / "terms.py"

    def find_files(self, root: str) -> list[Any]:
        from firstfault.locale.terms import OUR_APPS, terms

        self.listed.write_text("".join(f"gettext({term!r})\n" for term in sorted(terms())), encoding="utf-8")
        sources = [path for folder in ("templates", *OUR_APPS) for path in sorted(Path(root, folder).rglob("*"))]
        return [
            self.translatable_file_class(str(path.parent), path.name, self.default_locale_path)
            for path in (*sources, self.listed)
            if path.suffix in (".html", ".py")
        ]


def extract() -> None:
    locales = [to_locale(code) for code, _ in settings.LANGUAGES if code != settings.LANGUAGE_CODE]
    with TemporaryDirectory() as scratch:
        call_command(Extract(Path(scratch)), locale=locales, no_location=True, no_obsolete=True, no_wrap=True)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "firstfault.settings")
    django.setup()
    extract()
