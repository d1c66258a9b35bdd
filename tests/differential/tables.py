"""Random tables. Each column draws its own share of NULLs, range, skew and order."""

import datetime
from dataclasses import dataclass
from decimal import Decimal

ROW_COUNTS = [0, 1, 7, 60, 60, 300, 300, 2500, 9000]
LARGE_ROW_COUNT = 150_000
WORDS = ["", "a", "ab", "abc", "b", "B", "é", "twelve bytes", "thirteen byte", "a_b", "a%"]
STEMS = ["", "k", "prefix7", "a shared start that outlasts several words "]
INTEGER_LIMITS = {"TINYINT": 2**7, "SMALLINT": 2**15, "INT": 2**31, "BIGINT": 2**63}

# Each type with its kind. Values of one kind may be compared with one another.
KINDS = {
    "TINYINT": "integer",
    "SMALLINT": "integer",
    "INT": "integer",
    "BIGINT": "integer",
    "LARGEINT": "huge",
    "DECIMAL(12,2)": "decimal",
    "DECIMAL(27,2)": "decimal",
    "DOUBLE": "real",
    "FLOAT": "real",
    "DATE": "date",
    "DATETIME": "moment",
    "VARCHAR(80)": "text",
    "STRING": "text",
}
COMMON_TYPES = [*KINDS, "INT", "INT", "BIGINT", "VARCHAR(80)"]
DUCKDB_TYPES = {"LARGEINT": "HUGEINT"}


@dataclass
class Column:
    name: str
    type: str
    kind: str
    nullable: bool
    values: list


@dataclass
class Table:
    name: str
    columns: list[Column]
    row_count: int

    def definition(self, spellings=()):
        columns = (
            f"{column.name} {dict(spellings).get(column.type, column.type)}"
            + ("" if column.nullable else " NOT NULL")
            for column in self.columns
        )
        return f"CREATE TABLE {self.name} ({', '.join(columns)})"

    def lines(self):
        for row in zip(*(column.values for column in self.columns), strict=True):
            yield "|".join("\\N" if value is None else str(value) for value in row) + "\n"


def value_maker(random, type_name, kind):
    """A function from small numbers to values, which spreads them over more or less of the type."""
    step = random.choice([1, 1, 1, 3, 1000, 1_000_003])
    stem = random.choice(STEMS)
    if kind == "integer":
        limit = min(INTEGER_LIMITS[type_name], 2**31)
        return lambda number: (number * step + limit) % (2 * limit) - limit
    return {
        "wide": lambda number: (number * 0x9E3779B97F4A7C15 + 2**63) % 2**64 - 2**63,
        "huge": lambda number: number * (step**4),
        "decimal": lambda number: Decimal(number * step % 10**11).scaleb(-2),
        # Quarters add up exactly, in any order.
        "real": lambda number: number / 4,
        "date": lambda number: datetime.date(2020, 1, 1) + datetime.timedelta(days=number),
        "moment": lambda number: (
            datetime.datetime(2020, 1, 1) + datetime.timedelta(seconds=number * (step % 5000))
        ),
        "text": lambda number: WORDS[number] if 0 <= number < len(WORDS) else f"{stem}{number}",
    }[kind]


def random_column(random, name, row_count):
    type_name = random.choice(COMMON_TYPES)
    kind = "wide" if type_name == "BIGINT" and random.random() < 0.4 else KINDS[type_name]
    make = value_maker(random, type_name, kind)
    domain = random.choice([1, 3, 12, 100, row_count + 1, 2 * row_count + 1])
    low, skew = random.choice([0, 0, -2]), random.choice([1, 1, 4])
    numbers = [low + int(domain * random.random() ** skew) for _ in range(row_count)]
    if random.random() < 0.2:
        numbers.sort()
    null_share = random.choice([0, 0, 0, 0.02, 0.3, 0.3, 0.9, 1])
    values = [None if random.random() < null_share else make(number) for number in numbers]
    return Column(name, type_name, kind, null_share > 0 or random.random() < 0.3, values)


def random_tables(random, has_large_table):
    row_counts = [random.choice(ROW_COUNTS) for _ in range(5)]
    row_counts += [LARGE_ROW_COUNT] * has_large_table
    tables = []
    for number, row_count in enumerate(row_counts):
        columns = [Column("id", "INT", "integer", False, list(range(row_count)))]
        columns += [random_column(random, f"c{index}", row_count) for index in range(7)]
        tables.append(Table(f"t{number}", columns, row_count))
    return tables
