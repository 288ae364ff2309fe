"""The made-up things that the live check asks about. Nothing acts on the answers."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from ...core.policy.model import Policy

GRANTABLE = Policy(grant_for=600)
EDIT: dict[str, Any] = {
    "path": "sample.toml",
    "old_string": "[cache]\nseconds = 60\nsize = 100",
    "new_string": "[cache]\nseconds = 300\nsize = 100",
}
CREDITS: list[dict[str, Any]] = [{"order": f"A-{number}", "amount": 5 * number} for number in (1, 2, 3)]
DRAFT = "## A sample\n- It has **bold** text,\n- `code`,\n- and a table.\n\n| a | b |\n|---|---|\n| 1 | 2 |"


class SampleForm(BaseModel):
    """One field for each sort of input, all filled in already."""

    text: str = "Grüße, 你好 <b> & 👋"
    count: int = Field(default=3, ge=1)
    day: date = date(2030, 1, 31)
    urgent: bool = False
    region: Literal["eu", "us"] = "eu"
    teams: list[Literal["web", "data"]] = ["web"]


def writer(task: str) -> str:
    return f"{DRAFT}\n\nIt was written again."
