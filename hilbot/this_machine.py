"""Who is running this process, for the audit record, and where it keeps its files."""

import getpass
import os
import socket
from pathlib import Path


def state_folder() -> Path:
    from platformdirs import user_state_path  # A server on SQLite never needs this.

    return user_state_path("hilbot", appauthor=False)


def user_at_host() -> str:
    return f"{_user()}@{socket.gethostname()}"


def _user() -> str:
    try:
        import pwd
    except ImportError:  # Windows.
        return getpass.getuser()
    try:
        return pwd.getpwuid(os.getuid()).pw_name  # Not $USER, which anyone can set.
    except KeyError:  # A container may run under an id that has no name.
        return f"uid {os.getuid()}"
