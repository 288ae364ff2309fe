"""Prints a database that the release has written.

`python -m tests.store.released.dump sqlite|postgresql history|controls`
"""

import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.compat.release import released_python
from tests.postgres import Postgres, find_programs


def write_history(url, folder):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("HILBOT_", "SLACK_"))}
    environment |= {"HILBOT_DATABASE_URL": url, "HILBOT_PACING": "false"}
    script = Path(__file__).with_name(f"{sys.argv[2]}.py")
    subprocess.run([released_python(), "-I", script], cwd=folder, env=environment, check=True)


def sqlite(folder):
    write_history(f"sqlite:///{folder}/hilbot.db", folder)
    with closing(sqlite3.connect(f"{folder}/hilbot.db")) as database:
        return "\n".join(database.iterdump())


def postgresql(folder):
    with Postgres() as server:
        url = server.new_database()
        write_history(url, folder)
        pg_dump = (find_programs() / "initdb").resolve().with_name("pg_dump")
        command = [pg_dump, "--inserts", "--no-owner", "--no-privileges", url]
        dump = subprocess.check_output(command, text=True)
    # Without psql's own commands and one version's settings, any driver can load it into any version.
    return re.sub(r"^(--.*|\\.*|SET .*|)\n", "", dump, flags=re.MULTILINE).rstrip()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print({"sqlite": sqlite, "postgresql": postgresql}[sys.argv[1]](temporary))
