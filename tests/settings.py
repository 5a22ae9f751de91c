"""The real settings, kept away from the user's own data. DATABASE_URL still picks the database."""

import atexit
import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="firstfault-tests-")
for _name in [name for name in os.environ if name.startswith("FIRSTFAULT_") or name == "REDIS_URL"]:
    del os.environ[_name]
os.environ["FIRSTFAULT_HOME"] = _home.name
atexit.register(_home.cleanup)

from firstfault.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
