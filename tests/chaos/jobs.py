"""The seeded workload. The run and its agents each make it from the seed."""

import random
import re
from dataclasses import dataclass

AGENTS = 3
CHANNELS = ("chaos-a", "chaos-b", "chaos-c", "chaos-d")
CHOICES = ("red", "green", "blue")

_SHARES = {"choice": 5, "text": 3, "approval": 5, "guarded": 5, "supervision": 1, "ignored": 1}
_LABEL = re.compile(r"job-(\d+)-(?:keyed|life-(\d+)-try-\d+)")


@dataclass(frozen=True)
class Job:
    """One thing that an agent asks."""

    number: int
    kind: str
    agent: int = 0
    run: str = "run"
    channel: str = CHANNELS[0]
    keyed: bool = False
    quorum: int = 1
    timeout: float | None = None

    def label(self, life: int, attempt: int) -> str:
        """Shown on the card. Without a key each attempt is a new request, so it has a label of its own."""
        return f"job-{self.number}-" + ("keyed" if self.keyed else f"life-{life}-try-{attempt}")


@dataclass(frozen=True)
class Label:
    text: str
    job: int
    life: int | None  # Which start of its agent asked, for a request with no key.


def label_in(text: str) -> Label:
    found = _LABEL.search(text)
    assert found, f"No job is named in {text!r}."
    return Label(found[0], int(found[1]), int(found[2]) if found[2] else None)


def make_jobs(seed: int, count: int) -> list[Job]:
    dice = random.Random(seed)
    deck = [kind for kind, share in _SHARES.items() for _ in range(share)]
    jobs: list[Job] = []
    for number in range(count):
        if number % len(deck) == 0:  # Dealt, not rolled, so that a short run has every kind.
            dice.shuffle(deck)
        kind = deck[number % len(deck)]
        run, channel = f"run-{number}", dice.choice(CHANNELS)
        if number >= AGENTS and dice.random() < 0.3:  # Several cards in one thread.
            run, channel = jobs[-AGENTS].run, jobs[-AGENTS].channel
        races_a_deadline = kind != "supervision" and dice.random() < 0.08
        jobs.append(
            Job(
                number,
                kind,
                agent=number % AGENTS,
                run=run,
                channel=channel,
                keyed=dice.random() < 0.6,
                quorum=2 if kind in ("approval", "guarded") and dice.random() < 0.3 else 1,
                timeout=round(dice.uniform(0.5, 3), 2) if kind == "ignored" or races_a_deadline else None,
            )
        )
    return jobs
