"""Measures masking on a model-labelled table, in which «…» marks each secret and all else must stay readable.

`python -m tests.text.masking_table` prints the figures. Rules are tuned on the "tuning" half alone: a case
that prompts a new rule moves to that half.
"""

import json
import re
from pathlib import Path

from hilbot.core.masking import mask

_SECRET = re.compile("«(.*?)»")
_LINES = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
ROWS = [json.loads(line) for line in _LINES]


def real(value):
    return json.loads(_SECRET.sub(r"\1", json.dumps(value, ensure_ascii=False)))


def errors(half):
    """For each kind of error, the values that show it and how many could have."""
    missed, hidden, with_secret, values = [], [], 0, [row["value"] for row in ROWS if row["half"] == half]
    for value in values:
        labelled, shown = (json.dumps(each, ensure_ascii=False) for each in (value, mask(real(value))))
        parts = _SECRET.split(labelled)
        with_secret += len(parts) > 1
        if not re.fullmatch(".*".join(map(re.escape, parts[::2])), shown):
            hidden.append(value)
        elif shown != _SECRET.sub("[masked]", labelled):
            missed.append(value)
    return {"secrets shown": (missed, with_secret), "other text hidden": (hidden, len(values))}


if __name__ == "__main__":
    for half in ("tuning", "held-out"):
        for kind, (wrong, among) in errors(half).items():
            print(f"{half}: {kind} in {len(wrong)} of {among}")
