"""Decide whether an answer is one that the query allows, with DuckDB as the oracle.

Two right answers differ where ORDER BY ties or is absent, but their sort keys agree position by
position. So each row must be a row of the query without its LIMIT, used once, whose keys are
those of the oracle's row at the same position.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal, InvalidOperation

from bench.drivers import Answer, Row

RELATIVE_TOLERANCE = 1e-9
# DECIMAL division and avg are cut to at least this many places, where DuckDB gives a DOUBLE.
FEWEST_PLACES = 4
# Some of TPC-DS's quotients are cut, and then summed or multiplied by 100.
COMPOUND_SLACK = 2e-4

Oracle = Callable[[str, Sequence[object]], Answer]


def same_cell(text: str | None, wanted: object, is_decimal: bool, slack: float) -> bool:
    if text is None or wanted is None:
        return text is None and wanted is None
    if not isinstance(wanted, int | float | Decimal):
        return text == str(wanted)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return False
    if not isinstance(wanted, float):
        return number == wanted
    if math.isclose(number, wanted, rel_tol=RELATIVE_TOLERANCE):
        return True
    places = max(len(text.partition(".")[2]), FEWEST_PLACES)
    shortfall = (wanted - float(number)) * math.copysign(1, wanted)
    return is_decimal and 0 <= shortfall < max(10**-places, slack)


def same_row(answer: Answer, row: Row, wanted: Row, slack: float = 0) -> bool:
    return all(
        same_cell(cell, wanted[index], index in answer.decimal_columns, slack)
        for index, cell in enumerate(row)
    )


def outermost(sql: str) -> str:
    """The query in upper case, with what is inside quotes and parentheses blanked out."""
    masked = re.sub(r"'[^']*'", lambda match: "_" * len(match[0]), sql).upper()
    while "(" in masked:
        masked = re.sub(r"\([^()]*\)", lambda match: "_" * len(match[0]), masked)
    return masked


def split_query(sql: str) -> tuple[str, list[str], str]:
    """Return the query up to its ORDER BY, the expressions that it sorts by, and the rest."""
    masked = outermost(sql)
    limit = re.search(r"\bLIMIT\b", masked)
    end = limit.start() if limit else len(sql)
    order = re.search(r"\bORDER\s+BY\b", masked)
    if not order:
        return sql[:end], [], sql[end:]
    items = re.compile(r"[^,]+").finditer(masked, order.end(), end)
    direction = r"(?i)(\s+(ASC|DESC))?(\s+NULLS\s+(FIRST|LAST))?$"
    keys = [re.sub(direction, "", sql[item.start() : item.end()].strip()) for item in items]
    return sql[: order.start()], keys, sql[order.start() :]


class Reference:
    """The oracle's answer to a query. Sort keys that it does not select are extra columns."""

    def __init__(self, sql: str, oracle: Oracle, slack: float = 0) -> None:
        self._slack = slack
        body, keys, tail = split_query(sql)
        names = [row[0].lower() for row in oracle(f"DESCRIBE {sql}", ()).rows]
        self._width = len(names)
        extra = [key for key in keys if not key.isdigit() and key.lower() not in names]
        names += [key.lower() for key in extra]
        self._keys = [int(key) - 1 if key.isdigit() else names.index(key.lower()) for key in keys]
        if extra:
            source = re.search(r"\bFROM\b", outermost(body))
            assert source
            body = f"{body[: source.start()]}, {', '.join(extra)} {body[source.start() :]}"
        self._unlimited = body if re.search(r"\bLIMIT\b", outermost(tail)) else None
        self._rows = oracle(body + tail, ()).rows
        self._pools = [self._rows]  # Each holds rows of the query without its LIMIT.

    def fault(self, answer: Answer, oracle: Oracle) -> str | None:
        """Say what is wrong with the answer, if anything is."""
        if len(answer.rows) != len(self._rows):
            return f"{len(answer.rows)} rows, not {len(self._rows)}"
        if len(answer.names) != self._width:
            return f"{len(answer.names)} columns, not {self._width}"
        for pool in self._pools:
            if (position := self._first_stray(answer, pool)) is None:
                return None
        if self._unlimited:
            pool = self._candidates(answer, oracle)
            if (position := self._first_stray(answer, pool)) is None:
                self._pools.append(pool)
                return None
        assert position is not None
        wanted = self._rows[position][: self._width]
        return f"row {position + 1} is {answer.rows[position]}, where DuckDB has {wanted}"

    def _key(self, row: Row) -> Row:
        cells = (row[index] for index in self._keys)
        return tuple(f"{cell:.10g}" if isinstance(cell, float) else cell for cell in cells)

    def _first_stray(self, answer: Answer, pool: list[Row]) -> int | None:
        unused = defaultdict(list)
        for row in pool:
            unused[self._key(row)].append(row)
        for position, (row, wanted) in enumerate(zip(answer.rows, self._rows, strict=True)):
            tied = unused[self._key(wanted)]
            twin = next(
                (other for other in tied if same_row(answer, row, other, self._slack)), None
            )
            if twin is None:
                return position
            tied.remove(twin)
        return None

    def _candidates(self, answer: Answer, oracle: Oracle) -> list[Row]:
        """Fetch the rows that might match. There can be millions of ties, so it filters first."""
        conditions, parameters = ["true"], []
        for index, column in enumerate(zip(*self._rows, strict=True)):
            exact_types = int | str | Decimal | date if index in self._keys else int | str
            if not any(isinstance(cell, exact_types) for cell in column):
                continue
            cells = column if index in self._keys else [row[index] for row in answer.rows]
            text = "" if index in self._keys else "::VARCHAR"
            conditions.append(f"(c{index} IS NULL OR list_contains(?, c{index}{text}))")
            parameters.append(list(set(cells)))
        names = ", ".join(f"c{index}" for index in range(len(self._rows[0])))
        sql = f"FROM ({self._unlimited}) AS unlimited({names}) WHERE {' AND '.join(conditions)}"
        return oracle(sql, parameters).rows
