"""Whether 01/02/2024 has the day or the month first."""

from collections.abc import Callable, Iterable
from typing import Any

from emoglot.corpus.dates import NUMERIC, normalised
from emoglot.corpus.options import DateOrder
from emoglot.errors import InputError


class OrderFinder:
    """Tells day from month in a column, by a value in it that can be read only one way."""

    def __init__(
        self, where: str, given: DateOrder | None, column: Callable[[], Iterable[Any]]
    ) -> None:
        self._where, self._given, self._column = where, given, column
        self._found: tuple[DateOrder, str] | None = None

    def __call__(self, text: str) -> DateOrder:
        if self._given:
            return self._given
        own = _order_of(text)
        self._found = self._found or ((own, text) if own else self._search(text))
        if not self._found:
            return "dmy"  # day and month are the same number, so the order does not matter
        order, evidence = self._found
        if own and own != order:
            raise InputError(
                f"{self._where} has the day first in some dates and the month first in others "
                f"({evidence} and {text}). Correct them, or read no dates with --date-column ''."
            )
        return order

    def _search(self, text: str) -> tuple[DateOrder, str] | None:
        found = NUMERIC.fullmatch(text)
        if found and int(found[1]) == int(found[3]):
            return None
        for value in self._column():
            if isinstance(value, str) and (order := _order_of(normalised(value))):
                return order, value
        raise InputError(
            f"{self._where} has dates such as {text}, and none shows whether the day or the month "
            "comes first. Say which with --date-order dmy or --date-order mdy."
        )


def _order_of(text: str) -> DateOrder | None:
    found = NUMERIC.fullmatch(text)
    if not found or len(found[1]) == 4:
        return None
    first, second = int(found[1]), int(found[3])
    if first <= 12 < second <= 31:
        return "mdy"
    # No country writes the month first with dots.
    return "dmy" if second <= 12 and (12 < first <= 31 or found[2] == ".") else None
