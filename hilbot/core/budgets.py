"""Limits on the total that rules and grants may allow in a sliding window."""

import hashlib
import math
import unicodedata
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Context, Decimal
from functools import cached_property

from .audit import canonical
from .calls import Call, Unreadable

EXACT = Context(prec=1000)  # Enough digits to add the smallest float to the largest.
ZERO = Decimal(0)
CALL_FIELDS = ("action", "asker", "run_id", "requester")


@dataclass(frozen=True)
class Budget:
    """Its rule chooses the calls."""

    name: str
    limit: Decimal
    window: float
    window_words: str
    sum: str | None = None  # A path such as `args.amount`. None counts calls.
    per: tuple[str, ...] = ()

    @cached_property
    def id(self) -> str:
        """The totals outlast a change to anything else, such as the limit or the window."""
        return _hash(self.name, self.sum or "", *sorted(self.per))

    def charge(self, call: Call) -> "Charge":
        """Raises `Unreadable`."""
        amount = _amount(call, self.sum) if self.sum else Decimal(1)
        return Charge(self, _hash(self.id, *(_key(call, path) for path in sorted(self.per))), amount)

    @property
    def terms(self) -> str:
        what = f"{_figure(self.limit)} of {self.sum}" if self.sum else _figure(self.limit)
        what += "" if self.sum else " call" if self.limit == 1 else " calls"
        each = f" for each {' and '.join(self.per)}" if self.per else ""
        return f"{what} in {self.window_words}{each}"

    def cannot_count(self, why: str) -> str:
        return f"The budget “{self.name}” cannot count this call: {why}."

    def forgotten(self, until: float) -> str:
        why = "hilbot's database was restored, so what it has allowed is not known"
        return self.cannot_count(f"{why}. Room comes back by {_minute(until + self.window)}")


@dataclass(frozen=True)
class Charge:
    """What one call would take from one budget."""

    budget: Budget
    key: str  # Names the total. It is a hash, so it holds no personal text and can outlast an erasure.
    amount: Decimal

    def fits(self, total: Decimal) -> bool:
        return EXACT.add(total, self.amount) <= self.budget.limit

    def refusal(self, total: Decimal, room_at: float | None) -> str:
        """For the card. `room_at` is None if the call is too large even for an empty budget."""
        budget = self.budget
        asked = f", and this asks for {_figure(self.amount)}" if budget.sum else ""
        room = f"Room comes back by {_minute(room_at)}" if room_at else "That is more than the whole limit"
        return (
            f"Over the budget “{budget.name}”: {_figure(total)} allowed so far{asked}. "
            f"{room}. The limit is {budget.terms}."
        )


class Ledger:
    """Totals in memory, for a replay. Charges must come in order of time."""

    def __init__(self) -> None:
        self._spent: defaultdict[str, deque[tuple[float, Charge]]] = defaultdict(deque)
        self._totals: dict[str, Decimal] = {}

    def spend(self, charges: Sequence[Charge], now: float) -> Budget | None:
        """Take all the charges, or take none and return a budget that has no room."""
        for charge in charges:
            spent = self._spent[charge.budget.id]
            while spent and spent[0][0] <= now - charge.budget.window:
                _, old = spent.popleft()
                self._add(old.key, old.amount.copy_negate())
            if not charge.fits(self._totals.get(charge.key, ZERO)):
                return charge.budget
        for charge in charges:
            self._spent[charge.budget.id].append((now, charge))
            self._add(charge.key, charge.amount)
        return None

    def _add(self, key: str, amount: Decimal) -> None:
        if total := EXACT.add(self._totals.pop(key, ZERO), amount):
            self._totals[key] = total


def _value(call: Call, path: str) -> object:
    first, *steps = path.split(".")
    value = call.values(frozenset(steps[:1])) if steps else getattr(call, first)
    for step in steps:
        value = value.get(step) if isinstance(value, dict) else None
    if value is None:
        raise Unreadable(f"{path} is missing")
    return value


def number_from(value: object) -> Decimal | None:
    """A finite number as it was written, so that 0.1 is a tenth."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return number if (number := Decimal(repr(value))).is_finite() else None


def _amount(call: Call, path: str) -> Decimal:
    if (amount := number_from(_value(call, path))) is None or amount < 0:
        raise Unreadable(f"{path} is not a number of 0 or more")
    return amount


def _key(call: Call, path: str) -> str:
    """Spellings that a tool may take for the same, such as 17 and "17", or "a" and "A ", share a total."""
    value = _value(call, path)
    if (number := number_from(value)) is not None:
        value = f"{number.normalize(EXACT):f}"
    if isinstance(value, str):
        letters = unicodedata.normalize("NFKC", value).casefold()
        if key := "".join(filter(str.isprintable, letters.replace(" ", ""))):
            return key
    raise Unreadable(f"{path} is empty, or is neither text nor a number")


def _hash(*parts: str) -> str:
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]


def _figure(number: Decimal) -> str:
    plain = f"{number.normalize(EXACT):,f}"
    return plain if len(plain) <= 30 else f"about {number:.6g}"


def _minute(at: float) -> str:
    return datetime.fromtimestamp(math.ceil(at / 60) * 60, UTC).strftime("%Y-%m-%d %H:%M UTC")
