"""The seeded workload. The run and its agents each make it from the seed."""

import itertools
import random
import re
from dataclasses import dataclass

AGENTS = 3
CHANNELS = ("chaos-a", "chaos-b", "chaos-c", "chaos-d")
CHOICES = ("red", "green", "blue")
FREE_TEXT = "as {} says"  # With the id of its writer.

LABEL = re.compile(r"job-(\d+)-(?:keyed|life-(\d+)-try-\d+)(?:-call-(\d+))?")
# Amounts of refunds, by what rules.toml makes of them. It cannot compare the last, which is text.
ALLOWED, ASKED, DENIED, UNLUCKY, DOUBTFUL = 50, 51, 1001, 13, "20"
BUDGETED, BUDGET_USES = 7, 2  # An allowed amount, and how many of it fit in a run's budget.
GRANT_USES = 2
USE_WITHIN = 1

_ANSWERED = {"choice": 2, "text": 1, "form": 1, "supervision": 1, "ignored": 1}
_APPROVED = {"approval": 2, "guarded": 3, "edited": 1, "late": 1, "ruled": 1, "batch": 2}
_STEERED = {"granted": 2, "stopped": 1, "resumed": 1}
_WITH_DEADLINES = ("choice", "text", "approval", "guarded", "ruled", "batch")
_TWO_APPROVERS = {"approval": 0.3, "guarded": 0.3, "batch": 0.3, "edited": 0.7}
_ALWAYS_KEYED = ("stopped", "resumed", "late")
_FOR_EACH_OPERATOR_STOP = 2000  # Jobs. The command takes as much processor time as many of them.
_GRANT_ENDS = ("uses", "revoke", "time", "stop")
FEWEST_JOBS = 40  # Two decks, which have every end of a grant.


@dataclass(frozen=True)
class Job:
    """One thing that an agent asks, or several calls that belong together."""

    number: int
    kind: str
    agent: int = 0
    run: str = "run"
    channel: str = CHANNELS[0]
    keyed: bool = False
    quorum: int = 1
    timeout: float | None = None
    grant_end: str | None = None  # What is to end its grant.
    claim_after: float | None = None  # The seconds for which it sits on an approval that has `use_within`.
    by_operator: bool = False  # Its run is stopped and resumed from the command line.

    @property
    def is_steered(self) -> bool:
        return self.kind in _STEERED

    @property
    def grant_seconds(self) -> int | None:
        return None if self.grant_end is None else 1 if self.grant_end == "time" else 3600

    @property
    def is_stopped(self) -> bool:
        return self.kind == "stopped" or self.grant_end == "stop"

    def label(self, life: int, attempt: int) -> str:
        """Shown on the card. Without a key each attempt is a new request, so it has a label of its own."""
        return f"job-{self.number}-" + ("keyed" if self.keyed else f"life-{life}-try-{attempt}")


@dataclass(frozen=True)
class Label:
    text: str
    job: int
    life: int | None  # Which start of its agent asked, for a request with no key.
    call: int | None  # Which of the job's calls, if it has several.


def label_in(text: str) -> Label:
    found = LABEL.search(text)
    assert found, f"No job is named in {text!r}."
    return Label(found[0], int(found[1]), *(int(part) if part else None for part in found.groups()[1:]))


def make_jobs(seed: int, count: int) -> list[Job]:
    dice = random.Random(seed)
    deck = [kind for kind, share in (_ANSWERED | _APPROVED | _STEERED).items() for _ in range(share)]
    grant_ends = itertools.cycle(_GRANT_ENDS)
    claims_after = itertools.cycle([USE_WITHIN + 0.1, USE_WITHIN - 0.2])
    jobs: list[Job] = []
    for number in range(count):
        if number % len(deck) == 0:  # Dealt, not rolled, so that a short run has every kind.
            dice.shuffle(deck)
        kind = deck[number % len(deck)]
        run, channel = f"run-{number}", dice.choice(CHANNELS)
        grant_end = next(grant_ends) if kind == "granted" else None
        # A stop would end the other jobs of its run.
        may_share = number >= AGENTS and kind not in _STEERED and not jobs[-AGENTS].is_steered
        if may_share and dice.random() < 0.4:  # Several cards in one thread.
            run, channel = jobs[-AGENTS].run, jobs[-AGENTS].channel
        races_a_deadline = kind in _WITH_DEADLINES and dice.random() < 0.08
        is_third_deck = number % _FOR_EACH_OPERATOR_STOP // len(deck) == 2
        jobs.append(
            Job(
                number,
                kind,
                agent=number % AGENTS,
                run=run,
                channel=channel,
                keyed=kind in _ALWAYS_KEYED or dice.random() < 0.6,
                quorum=1 + (dice.random() < _TWO_APPROVERS.get(kind, 0)),
                timeout=round(dice.uniform(0.5, 3), 2) if kind == "ignored" or races_a_deadline else None,
                grant_end=grant_end,
                claim_after=next(claims_after) if kind == "late" else None,
                by_operator=kind == "resumed" and is_third_deck,
            )
        )
    return jobs
