"""Run a command with DATABASE_URL set to a PostgreSQL that lasts only as long: python -m tests.on_postgres make test"""

import os
import subprocess
import sys

from tests.processes import Postgres

if __name__ == "__main__":
    with Postgres() as server:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | {"DATABASE_URL": server.url}).returncode)
