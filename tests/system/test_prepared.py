"""Prepared statements and the binary protocol."""

import struct

import pytest
from pymysql.constants import COMMAND
from pymysql.constants import FIELD_TYPE as TYPE

from tests.support.server import rows
from tests.support.wire import Refusal, Wire, counted, execution

RESET_CONNECTION = 31
UNSIGNED = 0x8000
NO_NULLS = b"\0\0"  # How a row of a few columns starts.
SEVEN = (TYPE.LONG, struct.pack("<i", 7))


@pytest.fixture
def wire(server, database):
    with Wire(server) as wire:
        wire.log_in(database=database)
        yield wire


def text_row(text):
    return [NO_NULLS + counted(text.encode())]


def moment(*fields):
    return counted(struct.pack("<HBBBBBI"[: 1 + len(fields)], *fields))


def test_each_type_of_parameter(wire):
    handle = wire.prepare("SELECT CAST(? AS STRING)")
    for code, data, text in [
        (TYPE.TINY, b"\xff", "-1"),
        (TYPE.TINY | UNSIGNED, b"\xff", "255"),
        (TYPE.SHORT, struct.pack("<h", -32768), "-32768"),
        (TYPE.YEAR, struct.pack("<h", 2024), "2024"),
        (TYPE.INT24, struct.pack("<i", -5), "-5"),
        (TYPE.LONGLONG, struct.pack("<q", -(2**63)), str(-(2**63))),
        (TYPE.LONGLONG | UNSIGNED, b"\xff" * 8, str(2**64 - 1)),
        (TYPE.FLOAT, struct.pack("<f", 0.1), "0.1"),
        (TYPE.DOUBLE, struct.pack("<d", -2.5), "-2.5"),
        (TYPE.NEWDECIMAL, counted(b"-12345678901234567890.10"), "-12345678901234567890.10"),
        (TYPE.DATE, moment(2024, 2, 29), "2024-02-29"),
        (TYPE.DATETIME, moment(1969, 12, 31), "1969-12-31 00:00:00"),
        (TYPE.TIMESTAMP, moment(1, 1, 1, 2, 3, 4, 50), "0001-01-01 02:03:04.000050"),
        (TYPE.TIME, counted(struct.pack("<BIBBB", 1, 1, 2, 3, 4)), "-26:03:04"),
        (TYPE.BLOB, counted(b"a\0'?"), "a\0'?"),
        (TYPE.VAR_STRING, counted(b""), ""),
    ]:
        assert wire.execute(handle, (code, data)) == text_row(text)
    for null in [(TYPE.NULL, None), (TYPE.LONG, None)]:
        assert wire.execute(handle, null) == [b"\0\4"]


def test_bad_parameters_are_named(wire):
    handle = wire.prepare("SELECT ?, ?")
    for argument, pattern in [
        ((TYPE.DATE, moment(2023, 2, 29)), "2023-02-29"),
        ((TYPE.DATETIME, moment(2024, 1, 1, 24, 0, 0)), "24:00"),
        ((TYPE.DATE, moment(10000, 1, 1)), "10000"),
        ((TYPE.DATE, moment()), "0000-00-00"),
        ((TYPE.NEWDECIMAL, counted(b"1x")), "1x"),
        ((99, b""), "99"),
    ]:
        with pytest.raises(Refusal, match=f"Parameter 2: .*{pattern}"):
            wire.execute(handle, SEVEN, argument)


def test_each_type_in_a_binary_row(wire):
    for expression, data in [
        ("TRUE", b"\1"),
        ("CAST(-2 AS SMALLINT)", struct.pack("<h", -2)),
        ("CAST(-2 AS INT)", struct.pack("<i", -2)),
        ("CAST(-2 AS BIGINT)", struct.pack("<q", -2)),
        ("CAST(-2 AS LARGEINT)", counted(b"-2")),
        ("CAST(0.1 AS FLOAT)", struct.pack("<f", 0.1)),
        ("CAST(0.1 AS DOUBLE)", struct.pack("<d", 0.1)),
        ("CAST(1.5 AS DECIMAL(9, 2))", counted(b"1.50")),
        ("DATE '1969-12-31'", moment(1969, 12, 31)),
        ("TIMESTAMP '1969-12-31 23:59:58'", moment(1969, 12, 31, 23, 59, 58)),
        ("TIMESTAMP '1969-12-31 23:59:58.25'", moment(1969, 12, 31, 23, 59, 58, 250000)),
        ("[1, NULL]", counted(b"[1, null]")),
    ]:
        assert wire.execute(wire.prepare(f"SELECT {expression}")) == [NO_NULLS + data], expression
    nine = wire.prepare("SELECT NULL, 1, 2, 3, 4, 5, NULL, 7, NULL")
    assert wire.execute(nine) == [bytes([0, 0b100, 0b101, 1, 2, 3, 4, 5, 7])]


def test_columns_are_described_before_anything_runs(wire, database):
    wire.query("CREATE TABLE t (k INT NOT NULL, price DECIMAL(9, 2), name VARCHAR(10))")
    wire.query("INSERT INTO t VALUES (1, 1, 'a')")
    wire.prepare("SELECT k AS id, price, name, sleep(1000) AS nap FROM t u WHERE k > ? LIMIT ?")
    assert len(wire.parameters) == 2
    assert wire.columns[:3] == [
        ([database, "u", "t", "id", "k"], 63, 11, TYPE.LONG, 0x81, 0),
        ([database, "u", "t", "price", "price"], 63, 11, TYPE.NEWDECIMAL, 0x80, 2),
        ([database, "u", "t", "name", "name"], 45, 40, TYPE.VAR_STRING, 0, 0),
    ]
    wire.prepare("DROP TABLE t")
    assert wire.query("SELECT count(*) FROM t") == [counted(b"1")]


@pytest.mark.parametrize(
    ("sql", "pattern"),
    [
        ("SELECT ? FROM absent", "^1146 42S02"),
        ("SELECT absent + ?", "^1054 42S22"),
        ("SELECT 1; SELECT 2", "^1064 42000"),
        ("", "^1065"),
        ("CREATE VIEW v AS SELECT ? AS a", "^1295"),
        ("EXECUTE again", "^1295"),
        pytest.param("SELECT 1 IN (?" + ",?" * 65535 + ")", "^1390", id="65536 parameters"),
    ],
)
def test_what_cannot_be_prepared(wire, sql, pattern):
    with pytest.raises(Refusal, match=pattern):
        wire.prepare(sql)


def test_each_execution_starts_afresh(wire, connection):
    wire.query("CREATE TABLE t (k INT)")
    insert = wire.prepare("INSERT INTO t (k) VALUES (?)")
    star = wire.prepare("SELECT * FROM t")
    state = wire.prepare("SELECT concat(@word, from_unixtime(0, '%H'), ?)")
    clock = wire.prepare("SELECT now(6), uuid()")
    wire.execute(insert, SEVEN)
    assert wire.execute(star) == [NO_NULLS + SEVEN[1]]
    rows(connection, "ALTER TABLE t ADD COLUMN note STRING DEFAULT 'new'")
    assert wire.execute(star) == [NO_NULLS + SEVEN[1] + counted(b"new")]
    for word, zone in [("a", "03"), ("b", "11")]:
        wire.query(f"SET @word = '{word}', time_zone = '+{zone}:00'")
        arguments = (TYPE.STRING, counted(word.encode()))
        assert wire.execute(state, arguments, with_types=word == "a") == text_row(
            word + zone + word
        )
    assert wire.execute(clock)[0][:14] != wire.execute(clock)[0][:14]
    wire.query("USE information_schema")
    assert len(wire.execute(star)) == 1
    rows(connection, "DROP TABLE t")
    with pytest.raises(Refusal, match=r"^1146"):
        wire.execute(star)


def test_long_data_serves_one_execution(wire):
    handle = wire.prepare("SELECT concat('<', ?, ?)")
    plain = (TYPE.STRING, counted(b"x"))

    def send(index, piece):
        wire.send(COMMAND.COM_STMT_SEND_LONG_DATA, handle + struct.pack("<H", index) + piece)

    send(0, b"one ")
    send(0, b"two ")
    assert wire.execute(handle, (TYPE.BLOB, b""), plain) == text_row("<one two x")
    assert wire.execute(handle, plain, plain) == text_row("<xx")
    send(1, b"")
    assert wire.execute(handle, plain, (TYPE.BLOB, b"")) == text_row("<x")
    send(0, b"dropped")
    wire.send(COMMAND.COM_STMT_RESET, handle)
    wire.read_answer()
    assert wire.execute(handle, plain, plain) == text_row("<xx")
    send(2, b"astray")
    with pytest.raises(Refusal, match="does not exist"):
        wire.execute(handle, plain, plain)
    assert wire.execute(handle, plain, plain) == text_row("<xx")


def test_a_cursor_is_declined(wire):
    handle = wire.prepare('SELECT * FROM numbers("number" = "3")')
    assert len(wire.execute(handle, cursor=1)) == 3
    wire.send(COMMAND.COM_STMT_FETCH, handle + struct.pack("<I", 1))
    with pytest.raises(Refusal, match=r"^1421"):
        wire.read()


def test_every_truncated_execution_is_refused(wire):
    handle = wire.prepare("SELECT ?, ?, ?")
    arguments = [SEVEN, (TYPE.DATE, moment(2024, 1, 1)), (TYPE.STRING, counted(b"text"))]
    with pytest.raises(Refusal, match="no types"):
        wire.execute(handle, *arguments, with_types=False)
    whole = execution(handle, arguments)
    for length in range(len(whole)):
        wire.send(COMMAND.COM_STMT_EXECUTE, whole[:length])
        with pytest.raises(Refusal):
            wire.read()
    assert len(wire.execute(handle, *arguments)) == 1


def test_statements_are_bounded_closed_and_reset(wire):
    handles = [wire.prepare("COMMIT") for _ in range(4096)]
    with pytest.raises(Refusal, match=r"^1461 42000"):
        wire.prepare("COMMIT")
    wire.send(COMMAND.COM_STMT_CLOSE, handles[7])
    with pytest.raises(Refusal, match=r"^1243"):
        wire.execute(handles[7])
    kept = wire.prepare("SET @a = ?")
    wire.execute(kept, SEVEN)
    wire.query("PREPARE named FROM 'SELECT 1'")
    wire.send(RESET_CONNECTION)
    wire.read_answer()
    assert wire.query("SELECT @a") == [b"\xfb"]
    for attempt in [lambda: wire.execute(kept, SEVEN), lambda: wire.query("EXECUTE named")]:
        with pytest.raises(Refusal, match=r"^1243"):
            attempt()


def test_replies_carry_the_state_of_the_session(wire):
    assert wire.query("BEGIN") == (0b11, 0)
    assert wire.query("COMMIT") == (0b10, 0)
    assert wire.query("CREATE TABLE t (k INT)") == (0b10, 0)
    assert wire.query("LOCK TABLES t READ") == (0b10, 1)
    assert wire.query("SET autocommit = 0") == (0, 0)
