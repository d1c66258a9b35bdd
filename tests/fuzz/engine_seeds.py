"""Seeds for the targets that read what the engine stores, and what clients send to it."""

import contextlib
import functools
import re
import sqlite3
import struct
import subprocess
import tempfile
from pathlib import Path

from pymysql.constants import CLIENT, COMMAND, FIELD_TYPE

from tests.support import iceberg, paimon, scans, slt, wire

ENTRY, SCHEMA, IMAGE, AUTO_INCREMENT, VIEW = 5, 6, 9, 11, 20
USER = 3
SCRIPT_BYTES_MAX = 3000
MANY_ROWS = re.compile(r"""number["']\s*=\s*["']\d{4}""")

SPREADS = ["7", "number DIV 9", "number * 100", "number * number * 7919 % 100003"]
COLUMNS = {
    "TINYINT": "({}) % 100",
    "BIGINT": "if(number % 7 = 0, NULL, {})",
    "LARGEINT": "CAST({} AS LARGEINT) * 9223372036854775807",
    "FLOAT": "sqrt({})",
    "DOUBLE": "if(number = 3, pi(), ({}) / 100)",
    "STRING": "if(number = 3, NULL, concat('https://example.com/', {}))",
}
DEFINITIONS = """
CREATE TABLE ranged (d DATE, k INT, m MAP<STRING, ARRAY<STRUCT<a: DECIMAL(9, 2)>>>,
    v VARCHAR(9) DEFAULT 'x', n BIGINT NOT NULL AUTO_INCREMENT, INDEX i (v) USING INVERTED)
    UNIQUE KEY (d, k) PARTITION BY RANGE (d)
    (PARTITION p VALUES LESS THAN ('2024-01-01'), PARTITION q VALUES LESS THAN MAXVALUE);
INSERT INTO ranged (d, k) SELECT '2023-01-01', number FROM numbers('number' = '30');
DELETE FROM ranged WHERE k % 3 = 0;
CREATE TABLE listed (a INT, b VARCHAR(9), s BIGINT SUM) AGGREGATE KEY (a, b)
    PARTITION BY LIST (a, b) (PARTITION p VALUES IN ((1, 'a'), (2, 'b')), PARTITION q);
INSERT INTO listed VALUES (1, 'a', 1), (3, 'c', 1);
CREATE MATERIALIZED VIEW totals AS SELECT a, sum(s) FROM listed GROUP BY a;
CREATE ROLE reader;
CREATE USER someone IDENTIFIED BY 'secret' DEFAULT ROLE 'reader';
GRANT SELECT_PRIV ON db.ranged TO someone;
CREATE TABLE large AS SELECT number DIV 50000 AS a, concat('v', number DIV 9000) AS b
    FROM numbers('number' = '70000');
CREATE TABLE filed AS SELECT md5(number) AS a, number AS b FROM numbers('number' = '70000');
SELECT max(a) FROM filed;
"""


@functools.cache
def stored(binary):
    """The records, segments and sidecars of a new data directory."""
    script = "CREATE DATABASE db; USE db;" + DEFINITIONS
    for kind, value in COLUMNS.items():
        for number, spread in enumerate(SPREADS):
            script += f"""CREATE TABLE {kind}_{number} AS SELECT CAST({value.format(spread)} AS
                {kind}) AS a FROM numbers('number' = '{120 + number}');"""
    with tempfile.TemporaryDirectory() as folder:
        command = [binary, "sql", "--data", folder, "-e", script]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with contextlib.closing(sqlite3.connect(f"file:{folder}/catalog.db?immutable=1")) as db:
            records = db.execute("SELECT owner_id, kind, id, body FROM records").fetchall()
        segments, sidecars = (
            [path.read_bytes() for path in sorted(Path(folder).rglob(pattern))]
            for pattern in ("*.segment", "*.sidecar")
        )
    return records, segments, sidecars


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def image_of(record):
    """Skip the numbers before it, and the checksum of its footer."""
    return record[re.match(rb"(?:[\x80-\xff]*[\x00-\x7f]){8}", record).end() + 8 :]


def segment_seeds(binary):
    records, segments, sidecars = stored(binary)
    images = [image_of(body) for _, kind, _, body in records if kind == IMAGE]
    yield from (b"\0" + segment for segment in images + segments if len(segment) < 8000)
    yield from (b"\1" + sidecar for sidecar in sidecars)


def iceberg_files(folder):
    kinds = ["long", "string", "double", "decimal(9,2)", "timestamptz", "uuid"]
    fields = [iceberg.field(rank, f"c{rank}", kind) for rank, kind in enumerate(kinds, start=1)]
    table = iceberg.Table(folder, fields[:3], [(1, "bucket[4]")])
    path = table.add_rows([{"c1": 1, "c2": "a", "c3": 1.5}], partition=[1])
    table.delete_vector(path, [0], partition=[1], record_count=1)
    table.set_fields(fields)
    table.metadata["snapshots"] = [{"snapshot-id": -n, "manifests": []} for n in (2, 3, 4)]
    for snapshot in table.metadata["snapshots"]:
        snapshot["timestamp-ms"] = 0
    table.commit()  # As the fourth, its manifests are not compressed.
    listing = iceberg.avro(iceberg.MANIFEST, table.manifests, "null")
    manifests = [path.read_bytes() for path in sorted(folder.glob("*.manifest"))]
    return next(folder.glob("metadata/*.json")).read_bytes(), [listing, *manifests]


def paimon_files(folder):
    table = paimon.Table(folder, {"p": "STRING", "k": "INT", "v": "BIGINT"}, ["k"], ["p"])
    table.delete_rows(table.add([("a long partition", 1, 2), ("a long partition", 2, None)]), [0])
    table.commit()
    manifests = [path.read_bytes() for path in sorted(folder.glob("manifest/*"))]
    return (folder / "schema/schema-0").read_bytes(), manifests


def metadata_seeds(binary):
    tables = {}
    for owner, kind, number, body in stored(binary)[0]:
        if SCHEMA <= kind <= AUTO_INCREMENT and len(body or b"") < 2000:
            record = bytes([kind]) + varint(number) + varint(len(body)) + body
            tables[owner] = tables.get(owner, b"\0") + record
        elif (kind, number) == (ENTRY, USER):
            yield b"\1" + body
        elif kind == VIEW:
            yield b"\3" + body
    yield from list(tables.values())[:5]
    yield from (part + b"\1" + bytes(60) for part in (b"\2", b"\4", b"\7"))
    for part, write in ((b"\5", iceberg_files), (b"\6", paimon_files)):
        with tempfile.TemporaryDirectory() as folder:
            description, manifests = write(Path(folder))
        yield from (part + description + b"\0" + manifest for manifest in manifests)


def packets(*messages):
    return b"".join(len(message).to_bytes(4, "little") + message for message in messages)


def mysql_seeds():
    def login(user, proof=b"", method=wire.NATIVE, flags=wire.FLAGS):
        claim = user + b"\0" + wire.counted(proof) + b"db\0" + method.encode() + b"\0"
        return struct.pack("<I28x", flags | CLIENT.MULTI_STATEMENTS) + claim

    def talk(*commands):
        return packets(login(b"guest"), *(bytes([code]) + body for code, body in commands))

    yield packets(login(b"locked", bytes(32), wire.SHA2), b"\2", bytes(256))
    yield packets(login(b"locked", b"", "other"), bytes(20))
    yield packets(struct.pack("<I28x", wire.FLAGS | CLIENT.SSL))
    yield talk(
        (COMMAND.COM_INIT_DB, b"db"),
        (COMMAND.COM_FIELD_LIST, b"t\0%"),
        (COMMAND.COM_STATISTICS, b""),
        (COMMAND.COM_PROCESS_KILL, bytes(4)),
        (COMMAND.COM_SET_OPTION, b"\1\0"),
        (COMMAND.COM_QUERY, b"SELECT 1; SELECT 2"),
        (COMMAND.COM_CHANGE_USER, b"guest\0\0db\0\x2d\0" + wire.NATIVE.encode() + b"\0"),
        (COMMAND.COM_QUIT, b""),
    )
    handle = struct.pack("<I", 1)
    moment = wire.counted(struct.pack("<H5BI", 2024, 2, 29, 1, 2, 3, 456))
    arguments = [
        (FIELD_TYPE.TINY, b"\xff"),
        (FIELD_TYPE.LONGLONG | 0x8000, bytes(range(8))),
        (FIELD_TYPE.FLOAT, struct.pack("<f", 1.5)),
        (FIELD_TYPE.DOUBLE, struct.pack("<d", 1.5)),
        (FIELD_TYPE.NEWDECIMAL, wire.counted(b"-12.5")),
        (FIELD_TYPE.DATETIME, moment),
        (FIELD_TYPE.TIME, wire.counted(struct.pack("<BI3BI", 1, 2, 3, 4, 5, 6))),
        (FIELD_TYPE.VAR_STRING, b"\xfc\2\0ab"),
    ]
    for argument in arguments:
        given = [argument, (FIELD_TYPE.NULL, None)]
        yield talk(
            (COMMAND.COM_STMT_PREPARE, b"SELECT ?, ?"),
            (COMMAND.COM_STMT_EXECUTE, wire.execution(handle, given)),
            (COMMAND.COM_STMT_SEND_LONG_DATA, handle + b"\1\0long"),
            (COMMAND.COM_STMT_EXECUTE, wire.execution(handle, given, with_types=False)),
            (COMMAND.COM_STMT_FETCH, handle),
            (COMMAND.COM_STMT_RESET, handle),
            (COMMAND.COM_STMT_CLOSE, handle),
        )


def query_seeds():
    """Each query of the SQL tests, after the statements that made the tables that it names."""
    for path in sorted(Path("tests/sql").rglob("*.slt")):
        earlier = []
        for record in slt.parse(slt.substitute(path.read_text(), "db")):
            target = re.match(r"(?:CREATE \w+|INSERT INTO|ALTER TABLE) (\w+)", record.sql)
            if record.kind == "statement" and record.argument == "ok" and target:
                earlier.append((target[1], record.sql))
            elif record.kind == "query":
                words = set(re.findall(r"\w+", record.sql))
                script = ";\n".join([*(sql for name, sql in earlier if name in words), record.sql])
                if len(script) <= SCRIPT_BYTES_MAX and not MANY_ROWS.search(script):
                    yield script.encode()


def scan_seeds():
    """The target puts a real plan in the place of this one."""
    scanner = {1: (scans.TEXT, b"1")}
    for tablets, batch_rows in [([1], 1), ([1], 4064), ([1, 2], 2)]:
        calls = [(b"open_scanner", scans.open_parameters("T" * 48, tablets, batch_rows))]
        calls += [(b"get_next", scanner | {2: (scans.I64, offset)}) for offset in (0, 1, 3)]
        calls += [(b"get_next", scanner), (b"close_scanner", scanner), (b"other", {}), calls[0]]
        yield b"".join(scans.call_message(*call) for call in calls)
