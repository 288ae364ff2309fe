"""The keys that only `[[budget]]` has."""

import re

from ..core.budgets import CALL_FIELDS, Budget, number_from
from ..core.durations import LONGEST_WAIT, parse_duration
from ..core.errors import SetupError, quoted
from .tables import Table, text_at, texts_at

BUDGET_KEYS = ["sum", "per", "limit", "window"]

_ARGUMENT = re.compile(r"args(\.(?!\d)\w+)+")
_NEEDED = {"name": '"refunds for one order"', "limit": "500", "window": '"24h"'}


def read_budget(table: Table, name: str, place: str) -> Budget:
    # Totals are kept under the name, so a position in the file would not do for one.
    for key, example in _NEEDED.items():
        if key not in table:
            raise SetupError(f"{place}: a budget needs a {key}. Add a line such as {key} = {example}.")
    summed, per = text_at(table, "sum", place), texts_at(table, "per", place)
    if summed and not _ARGUMENT.fullmatch(summed):
        raise SetupError(
            f'{place}: sum must name one argument, such as "args.amount", not {quoted(summed, ascii)}.'
        )
    for path in per:
        if path not in CALL_FIELDS and not _ARGUMENT.fullmatch(path):
            raise SetupError(
                f'{place}: per must name an argument, such as "args.customer", or one of '
                f'{", ".join(CALL_FIELDS)}, not {quoted(path, ascii)}. For several, write ["a", "b"].'
            )
    limit = number_from(table["limit"])
    if limit is None or limit <= 0:
        raise SetupError(
            f"{place}: limit is {quoted(table['limit'], ascii)}. Write a number above 0, without quotes."
        )
    if not summed and limit != int(limit):
        raise SetupError(f'{place}: limit counts whole calls. To limit an amount, add sum = "args.amount".')
    typed = table["window"]
    window = parse_duration(typed, needs_unit=True) if isinstance(typed, str) else None
    # "1M" is more likely meant as a month than as a minute, which would allow far more.
    if not window or window > LONGEST_WAIT or typed.rstrip().endswith("M"):
        raise SetupError(
            f"{place}: window is {quoted(typed, ascii)}. "
            'Write a time of up to ten years, such as "10m", "24h" or "30d".'
        )
    return Budget(name, limit, window, typed.strip(), summed, per)
