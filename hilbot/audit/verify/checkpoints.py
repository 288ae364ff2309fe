"""Anchors kept outside the database. One vouches for its record and for every record before it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from ...core.audit import GENESIS
from ...core.errors import InvalidRequest
from ...textfile import read_text
from ..dates import Stamp, readable
from ..export.jsonl import Hash
from .chain import Broken, Link


class Checkpoint(BaseModel):
    format: Literal["hilbot-audit-checkpoint"]
    version: Literal[1]
    at: Stamp
    seq: int = Field(ge=0)
    hash: Hash


def checkpoint_of(link: Link, at: str) -> Checkpoint:
    return Checkpoint(format="hilbot-audit-checkpoint", version=1, at=at, seq=link.seq, hash=link.hash)


def read_checkpoints(path: Path) -> list[Checkpoint]:
    found = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            found += [Checkpoint.model_validate_json(line)] if line.strip() else []
        except ValueError:
            raise InvalidRequest(
                f"Line {number} of {path} is not a checkpoint. Give the output of `hilbot audit checkpoint`."
            ) from None
    if not found:
        raise InvalidRequest(f"{path} is empty. Give the output of `hilbot audit checkpoint`.")
    return found


class Anchors:
    """Compares checkpoints with the chain as it goes by."""

    def __init__(self, checkpoints: Iterable[Checkpoint]) -> None:
        self._ahead = sorted(checkpoints, key=lambda checkpoint: -checkpoint.seq)
        self._reached: Checkpoint | None = None
        self.see(Link(0, GENESIS))

    def see(self, link: Link) -> None:
        while self._ahead and self._ahead[-1].seq == link.seq:
            checkpoint = self._ahead.pop()
            if checkpoint.hash != link.hash:
                first = self._reached.seq + 1 if self._reached else 1
                place = f"Record {link.seq}" + (f" or an earlier one, from {first} on," * (first < link.seq))
                raise Broken(
                    f"{place} was rewritten: the hash differs from the checkpoint of "
                    f"{readable(checkpoint.at)}. Or that checkpoint is of another database."
                )
            self._reached = checkpoint

    def conclude(self, last: int, exported_at: str | None) -> list[str]:
        for checkpoint in self._ahead:
            if exported_at is None or checkpoint.at <= exported_at:
                raise Broken(
                    f"Record {last + 1} is missing: the checkpoint of {readable(checkpoint.at)} reaches "
                    f"record {checkpoint.seq}. The tail was cut, or a backup was restored."
                )
        if self._reached is None and self._ahead:
            raise InvalidRequest(
                f"The export ends at record {last}, and the checkpoint is of the later record "
                f"{self._ahead[-1].seq}, so they cannot be compared. "
                "Use an earlier checkpoint or a newer export."
            )
        if self._reached is None:
            return []
        notes = [
            f"The checkpoint of {readable(self._reached.at)} confirms it up to record {self._reached.seq}."
        ]
        if self._ahead:
            notes.append(
                f"Not compared: checkpoints made after the export, up to record {self._ahead[0].seq}."
            )
        return notes
