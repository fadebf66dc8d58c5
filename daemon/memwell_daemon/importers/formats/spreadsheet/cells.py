"""From a cell as a spreadsheet shows it to the value that `remember` takes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from memwell.errors import MemwellError
from memwell_daemon.text.times import Order, parse_time

TIMES = ("observed_at", "valid_from", "valid_to", "expires_at", "review_at")

_NOTHING = ("", "-", "—", "n/a", "#n/a", "na", "null", "none", "nan", "\\n")
_YES_NO = dict.fromkeys(("yes", "y", "x", "on", "t"), True) | dict.fromkeys(("no", "n", "off", "f"))
_NUMERIC = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\b,?(.*)")
_SHORT_YEAR = re.compile(r"^(\d{1,2}[/. -]{1,2}\w{1,9}[/. -]{1,2})(\d\d)\b(?!:)")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")  # days, as spreadsheets count them
_SERIAL_ZERO = datetime(1899, 12, 30)


def value(argument: str, cell: str, order: Order | None) -> Any:
    """None for a cell that says nothing. Raises: MemwellError."""
    if argument in ("content", "title"):
        return cell or None
    if cell.lower() in _NOTHING:
        return None
    if argument in TIMES:
        return _time(argument, cell, order)
    if argument in ("tags", "files") and not cell.startswith("["):
        return [item.strip() for item in re.split(r"[,;|\n]", cell) if item.strip()]
    if argument == "pinned":
        return _YES_NO.get(cell.lower(), cell.lower()) or False
    if argument in ("importance", "confidence"):
        with suppress(ValueError):
            number = float(cell.rstrip("% \xa0").replace(",", ".")) / (100 if "%" in cell else 1)
            return int(number) if number.is_integer() else number
    return cell


def order_of(cells: Iterable[str]) -> Order | None:
    """One date such as 25/03/2026 tells how to read 01/02/2026, unless another contradicts it."""
    orders: set[Order] = set()
    for found in filter(None, map(_NUMERIC.fullmatch, cells)):
        if int(found[1]) > 12:
            orders.add("day")
        if int(found[3]) > 12:
            orders.add("month")
    return orders.pop() if len(orders) == 1 else None


def _time(argument: str, cell: str, order: Order | None) -> str:
    """As ISO 8601, so that a row is the same row however its date is spelt."""
    text = _SHORT_YEAR.sub(_with_century, " ".join(cell.split()))
    if text.lower() == "never" or text.startswith(("+", "-")):
        return text.lower()
    if _SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        text = (_SERIAL_ZERO + timedelta(seconds=seconds)).isoformat()
    if found := _NUMERIC.fullmatch(text):
        is_plain = found[2] == "." or int(found[1]) == int(found[3])
        if not (order := order_of([text]) or order or ("day" if is_plain else None)):
            message = f"`{argument}` is {cell!r}, which may begin with the day or with the month."
            raise MemwellError("invalid_argument", message, "Write it as 2026-01-08.", argument)
    try:
        return parse_time(argument, text, order=order if found else None).astimezone().isoformat()
    except MemwellError as error:
        message = f"`{argument}` is {cell[:40]!r}, which is not a time."
        raise MemwellError(error.code, message, error.hint, argument) from None


def _with_century(found: re.Match[str]) -> str:
    return f"{found[1]}{datetime.strptime(found[2], '%y').year}"
