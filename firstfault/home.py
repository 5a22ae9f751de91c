"""The folder that holds the embedded database and the signing key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path


def home_folder() -> Path:
    home = Path(os.environ.get("FIRSTFAULT_HOME") or user_data_path("firstfault", appauthor=False)).expanduser()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home.resolve()


def stored_secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        # Linked into place, so that processes starting together agree on one complete key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()
