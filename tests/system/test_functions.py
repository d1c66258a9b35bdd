"""Expressions over seeded random rows give DuckDB's answers, wherever both mean the same."""

import csv
import math
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pytest

from tests.support.server import rows

ROW_COUNT = 6000
PIECES = ["a", "b", "ab", "Z", " ", "/", ".", "%", "_", "é", "Ж", "🐟", "42", "www.", "http://"]
# DuckDB does not widen integers, so it gets them wide to begin with.
COLUMNS = {
    "id": ("INT", "INT"),
    "tiny": ("TINYINT", "BIGINT"),
    "n": ("INT", "BIGINT"),
    "big": ("BIGINT", "HUGEINT"),
    "few": ("SMALLINT", "BIGINT"),
    "x": ("DOUBLE", "DOUBLE"),
    "price": ("DECIMAL(12, 2)", "DECIMAL(20, 2)"),
    "rate": ("DECIMAL(5, 4)", "DECIMAL(5, 4)"),
    "wide": ("DECIMAL(30, 6)", "DECIMAL(30, 6)"),
    "d": ("DATE", "DATE"),
    "recent": ("DATE", "DATE"),
    "t": ("DATETIME(6)", "TIMESTAMP"),
    "s": ("STRING", "VARCHAR"),
    "tag": ("VARCHAR(200)", "VARCHAR"),
    "piece": ("VARCHAR(20)", "VARCHAR"),
}

# One spelling for both oracle, or Dory's and then DuckDB's.
NUMBERS = [
    "tiny + tiny * tiny - n",
    "n * n + few",
    "-tiny + abs(n)",
    ("n DIV few", "n // nullif(few, 0)"),
    ("big % few", "big % nullif(few, 0)"),
    ("n / few", "n / nullif(few, 0)"),
    "(n & 255) | tiny",
    "price * (1 - rate) * (1 + rate)",
    "price + rate - wide",
    "wide * rate",
    "price * tiny + 0.5",
    ("price % rate", "price % nullif(rate, 0)"),
    "x * price - n",
    "round(price, 1)",
    "round(wide, -2)",
    "round(n, -3)",
    "floor(price) + ceil(rate)",
    "floor(x) + ceil(x) + round(x)",
    "round(x, 2)",
    ("truncate(wide, 3)", "trunc(wide, 3)"),
    "sqrt(abs(x)) + ln(abs(x) + 1) + pow(rate, 2) + atan2(x, few)",
    "sign(price)",
    ("greatest(n, price, tiny)", "if(n + price + tiny IS NULL, NULL, greatest(n, price, tiny))"),
    "CASE WHEN few < 0 THEN price WHEN few > 3 THEN rate END",
    "CASE few WHEN 1 THEN length(upper(piece)) * 0 WHEN 2 THEN tiny ELSE n END",
    "coalesce(tiny, n, few, 7)",
    "nullif(few, 2)",
    "CAST(price AS DOUBLE)",
    "CAST(rate AS DECIMAL(4, 2))",
    ("CAST(price AS SMALLINT)", "TRY_CAST(trunc(price) AS SMALLINT)"),
    ("CAST(x AS INT)", "trunc(x)::INT"),
    "CAST(x AS DECIMAL(12, 3))",
    ("CAST(CAST(rate AS DOUBLE) AS DECIMAL(4, 3))", "CAST(rate AS DECIMAL(4, 3))"),
    ("round_bankers(price, 1) * 10", "round_even((price * 10)::DOUBLE, 0)"),
    ("price / few * 1000000", "(price * 1000000)::HUGEINT // nullif(few, 0)"),
    ("big / rate * 10000", "big * 100000000 // nullif((rate * 10000)::INT, 0)"),
    "CAST(wide AS DECIMAL(28, 3))",
    ("CAST(n AS SMALLINT)", "TRY_CAST(n AS SMALLINT)"),
    "CAST(CAST(wide AS STRING) AS DECIMAL(30, 6))",
    "CAST(CAST(x AS STRING) AS DOUBLE) = x",
]
DATES = [
    *(f"{part}(t)" for part in ("year", "quarter", "month", "day", "hour", "minute", "second")),
    *(f"{part}(d)" for part in ("dayofyear", "weekofyear", "dayname", "monthname", "last_day")),
    *(
        f"date_trunc('{unit}', t)"
        for unit in ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
    ),
    ("date_trunc(d, 'quarter')", "date_trunc('quarter', d)::DATE"),
    ("dayofweek(d)", "dayofweek(d) + 1"),
    ("yearweek(d, 3)", "yearweek(d)"),
    ("week(d)", "strftime(d, '%U')::INT"),
    ("week(d, 5)", "strftime(d, '%W')::INT"),
    ("datediff(t, d)", "t::DATE - d"),
    ("d + INTERVAL tiny MONTH", "(d + to_months(tiny::INT))::DATE"),
    ("t - INTERVAL few YEAR", "t - to_years(few::INT)"),
    ("t + INTERVAL n SECOND", "t + to_seconds(n)"),
    ("timestampdiff(HOUR, d, t)", "date_sub('hour', d, t)"),
    ("minute_floor(t, 15)", "time_bucket(INTERVAL 15 MINUTE, t)"),
    (
        "date_format(t, '%Y-%m-%d %T.%f %j %a %M %h%p')",
        "strftime(t, '%Y-%m-%d %X.%f %j %a %B %I%p')",
    ),
    ("str_to_date(date_format(t, '%b %D %Y %r %f'), '%b %D %Y %r %f')", "t"),
    ("str_to_date(date_format(d, '%X%V %W'), '%X%V %W')", "d"),
    ("str_to_date(date_format(d, '%x %v %w'), '%x %v %w')", "d"),
    "CAST(CAST(t AS STRING) AS DATE)",
    # Few enough days that these run once for each.
    "CAST(recent AS STRING)",
    "upper(monthname(recent))",
    "CASE WHEN few > 0 THEN dayname(recent) END",
    ("date_format(recent, '%Y-%m')", "strftime(recent, '%Y-%m')"),
    ("recent + INTERVAL 1 MONTH", "(recent + INTERVAL 1 MONTH)::DATE"),
    ("CAST(recent AS SMALLINT)", "NULL"),
]
# Each runs over `s`, whose values seldom repeat, and over `tag`, which is stored as a dictionary.
TEXTS = [
    ("length(@)", "strlen(@)"),
    ("char_length(@)", "length(@)"),
    "upper(@)",
    "lower(@)",
    "substring(@, 3, 11)",
    "substring(@, abs(few) + 1)",
    "left(@, abs(few))",
    "right(@, abs(few))",
    "trim(@)",
    "reverse(@)",
    "repeat(@, few)",
    "lpad(@, 20, 'é-')",
    "rpad(@, 9, piece)",
    "replace(@, 'ab', '<é>')",
    "replace(@, piece, '')",
    "instr(@, piece)",
    ("concat(@, '-', piece, n)", "@ || '-' || piece || n"),
    "concat_ws('-', @, piece, tag)",
    ("split_part(@, '/', 2)", "string_split(@, '/')[2]"),
    "md5(@)",
    "hex(@)",
    ("sha2(@, 256)", "sha256(@)"),
    ("to_base64(@)", "to_base64(encode(@))"),
    ("from_base64(to_base64(unhex(hex(@))))", "@"),
    "regexp_extract(@, '([0-9]+)(.)', 2)",
    ("regexp_replace(@, 'a*', '-')", "regexp_replace(@, 'a*', '-', 'g')"),
    ("regexp_replace(@, '(.)/', '\\\\1\\\\1')", "regexp_replace(@, '(.)/', '\\1\\1', 'g')"),
    (
        "regexp_replace(@, '^.*?//([^/]+).*$', '\\\\1')",
        "regexp_replace(@, '^.*?//([^/]+).*$', '\\1')",
    ),
    "coalesce(upper(@), 'none')",
    "nullif(left(@, 1), 'a')",
    "CASE WHEN @ LIKE 'a%' THEN 'first' WHEN @ IS NULL THEN 'none' ELSE 'other' END",
    "CASE WHEN few > 0 THEN upper(@) WHEN few < -2 THEN piece END",
    "lower(CASE WHEN few > 0 THEN 'UP' WHEN @ < 'b' THEN 'LOW' END)",
]
TEXT_CONDITIONS = [
    *(f"@ LIKE '{pattern}'" for pattern in ("%ab%", "a%", "%é", "%a%/%b%", "_a%", "%Ж_", "a", "")),
    "@ NOT LIKE '%www.%'",
    "@ LIKE '%!%%' ESCAPE '!'",
    "@ LIKE concat('%', ifnull(piece, ''), '_')",
    ("@ REGEXP '^[a-z]+.?$'", "regexp_matches(@, '^[a-z]+.?$')"),
    "@ >= 'ab' AND @ < 'http://b'",
    "@ IN ('a', 'b', 'ab', '', 'é', '42')",
    "@ NOT IN ('a', piece)",
    "starts_with(@, piece) OR ends_with(@, piece)",
    "few > 0 AND (upper(@) LIKE '%A%' OR tiny > 0)",
    "NOT (@ LIKE '%b%' AND piece LIKE '_') OR n IS NULL",
    "substring(@, 1, 1) IN ('a', 'h')",
]
CONDITIONS = [
    "tiny < 2.5",
    "tiny <> 300",
    "price <= 17.005",
    "rate BETWEEN 0.05 AND 0.7",
    "price < wide",
    "x > price",
    "n > big",
    "few IN (1, 2.5, 3, 100000)",
    "few NOT IN (1, NULL)",
    f"tiny IN ({', '.join(map(str, range(-90, 90, 7)))})",
    ("few <=> tiny", "few IS NOT DISTINCT FROM tiny"),
    "(few > 0 OR tiny > 0) AND NOT (n > 0 AND x > 0)",
    "year(d) = 2000",
    "year(t) <> 1999 AND year(t) <= 2010",
    "CAST(t AS DATE) > DATE '1995-03-04'",
    "d < t",
    "d <= TIMESTAMP '2001-01-01 12:00:00'",
    ("date_trunc(t, 'year') = '2001-01-01'", "year(t) = 2001"),
    ("date_trunc(d, 'month') > '1990-05-15'", "d >= '1990-06-01'"),
]


def spellings(expressions, column=""):
    pairs = (entry if isinstance(entry, tuple) else (entry, entry) for entry in expressions)
    return [(ours.replace("@", column), theirs.replace("@", column)) for ours, theirs in pairs]


def sample_rows():
    source = random.Random(7)

    def text():
        return "".join(source.choices(PIECES, k=source.choice([0, 1, 2, 4, 8, 25])))

    def number(digits, places=0):
        bound = 10 ** source.randint(1, digits) - 1
        return Decimal(f"{source.randint(-bound, bound)}e-{places}")

    tags = [text() for _ in range(300)]
    for key in range(ROW_COUNT):
        values = [
            source.randint(-128, 127),
            number(9),
            number(18),
            source.randint(-5, 5),
            source.gauss(0, 1000),
            number(12, 2),
            number(5, 4),
            number(30, 6),
            date(1960, 1, 1) + timedelta(days=source.randrange(30_000)),
            date(2024, 1, 1) + timedelta(days=key // 40 + source.randrange(100)),
            datetime(1960, 1, 1) + timedelta(microseconds=source.randrange(2 * 10**15)),
            text(),
            source.choice(tags),
            source.choice(PIECES),
        ]
        yield [key, *("\\N" if source.random() < 0.1 else value for value in values)]


@pytest.fixture(scope="module")
def oracle(worker_server, tmp_path_factory):
    path = tmp_path_factory.mktemp("functions") / "rows.csv"
    with path.open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(sample_rows())
    ours, theirs = (
        ", ".join(f"{name} {types[side]}" for name, types in COLUMNS.items()) for side in (0, 1)
    )
    with worker_server.connect() as connection:
        rows(connection, "CREATE DATABASE functions")
        rows(connection, f"CREATE TABLE functions.sample ({ours}) DUPLICATE KEY (id)")
    reply = worker_server.load_file("functions", "sample", path, {"column_separator": ","})
    assert reply["NumberLoadedRows"] == ROW_COUNT, reply
    with duckdb.connect() as duck:
        duck.execute(f"CREATE TABLE sample ({theirs})")
        duck.execute(f"COPY sample FROM '{path}' (HEADER false, NULLSTR '\\N')")
        yield duck


def agree(ours, theirs):
    if isinstance(ours, float) and theirs is not None:
        return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-12)
    return ours == theirs


def compare(server, oracle, ours, theirs):
    expected = oracle.execute(f"{theirs} ORDER BY id").fetchall()
    with server.connect("functions") as connection:
        for instruction_set in ("baseline", "avx2", "auto"):
            rows(connection, f"SET instruction_set = '{instruction_set}'")
            found = rows(connection, f"{ours} ORDER BY id")
            assert len(found) == len(expected)
            pairs = zip(found, expected, strict=True)
            assert [pair for pair in pairs if not all(map(agree, *pair))][:3] == []


ALL_CONDITIONS = (
    spellings(CONDITIONS) + spellings(TEXT_CONDITIONS, "s") + spellings(TEXT_CONDITIONS, "tag")
)
ALL_VALUES = spellings(NUMBERS + DATES) + spellings(TEXTS, "s") + spellings(TEXTS, "tag")


@pytest.mark.parametrize("spelling", ALL_VALUES + ALL_CONDITIONS, ids=lambda pair: pair[0])
def test_value(server, oracle, spelling):
    compare(server, oracle, *(f"SELECT id, {text} FROM sample" for text in spelling))


@pytest.mark.parametrize("spelling", ALL_CONDITIONS, ids=lambda pair: pair[0])
def test_filter(server, oracle, spelling):
    compare(server, oracle, *(f"SELECT id FROM sample WHERE {text}" for text in spelling))
