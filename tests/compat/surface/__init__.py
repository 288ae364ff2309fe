"""What the released manual shows, as a set of one-line facts, and what counts as breaking it.

These modules also run on the release, so they import no private module and no other test helper.
"""

from pathlib import Path

SNAPSHOT = Path(__file__).with_name("released.txt")
REQUIRES = " requires "


def breaks(released, today):
    """List what would stop working: facts that are gone, and new demands by things that were released."""
    gone = [f"gone: {fact}" for fact in released - today if REQUIRES not in fact]
    demands = [
        f"new: {fact}"
        for fact in today - released
        if REQUIRES in fact and fact.partition(REQUIRES)[0] in released
    ]
    return sorted(gone + demands)
