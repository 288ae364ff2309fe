"""A network namespace with loopback alone, so that no real agent can reach a real service."""

import os
import socket
from pathlib import Path


def on_loopback_alone(command: list[str]) -> list[str]:
    """The command line that runs `command` in a new network namespace. It needs Linux, unshare and ip."""
    unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
    return [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def is_offline() -> bool:
    """Whether loopback is the only interface with a route."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    routes_v6 = Path("/proc/net/ipv6_route")
    routed = {line.split()[0] for line in routes}
    if routes_v6.exists():
        routed |= {line.split()[-1] for line in routes_v6.read_text().splitlines()}
    return routed <= {"lo"} and "lo" in {name for _, name in socket.if_nameindex()}


def bare_environment(home: Path, **variables: str) -> dict[str, str]:
    """An environment with none of the user's settings or credentials."""
    home.mkdir(parents=True, exist_ok=True)
    return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **variables}
