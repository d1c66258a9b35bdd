"""`dory load`: files as people save them give one table, and doubt is never settled silently."""

import bz2
import datetime
import gzip
import json
import os
import pty
import subprocess

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from tests.support.credentials import make_certificate
from tests.support.server import rows, value

CLEAN = """\
id,name,amount,day,seen,ok,zip
1,Zoë,1234.5,2024-01-15,2024-01-15 10:30:00,true,01234
2,"Al ""x"", Jr",-7.25,2024-02-03,2024-02-03 23:05:09,false,75001
3,,,2024-12-31,2024-12-31 00:00:00,true,00150
"""
COLUMNS = [
    ("id", "bigint"),
    ("name", "text"),
    ("amount", "double"),
    ("day", "date"),
    ("seen", "datetime"),
    ("ok", "boolean"),
    ("zip", "text"),
]
ROWS = [
    ("1", "Zoë", "1234.5", "2024-01-15", "2024-01-15 10:30:00", "1", "01234"),
    ("2", 'Al "x", Jr', "-7.25", "2024-02-03", "2024-02-03 23:05:09", "0", "75001"),
    ("3", None, None, "2024-12-31", "2024-12-31 00:00:00", "1", "00150"),
]
GERMAN = """\
Umsätze;;;;;;
;;;;;;
ID;Name;Amount;Day;Seen;OK;ZIP
1;Zoë;1.234,50;15. Jänner 2024;15.01.2024 10:30;TRUE;01234
2;"Al ""x"", Jr";-7,25;03.02.2024;03.02.2024 23:05:09;FALSE;75001
;;;;;;
3;;;31. Dez. 2024;31.12.2024 00:00;TRUE;00150
"""
AMERICAN = """\
"id","name","amount","day","seen","ok","zip"
"1","Zoë","1,234.50","Jan 15th, 2024","1/15/2024 10:30 AM","True","01234"
"2","Al ""x"", Jr","(7.25)","Sat, 3 Feb 2024","2/3/2024 11:05:09 PM","False","75001"
"3","","n/a","31-Dec-24","12/31/2024 12:00 AM","True","00150"
"""
RECORDS = [
    {"id": int(id), "name": name, "amount": amount and float(amount), "day": day, "seen": seen}
    | {"ok": ok == "1", "zip": code}
    for id, name, amount, day, seen, ok, code in ROWS
]
SAVED = {
    "clean": CLEAN.encode(),
    "mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "German": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "German with tabs": GERMAN.replace(";", "\t").encode("utf-16"),
    "American": AMERICAN.encode(),
    "title": f"Sales report\nExported: today\n\n{CLEAN}\n \n,,,,,,\n".encode(),
    "title with commas": f"Sales by a, b, c, d, e, f and g\n{CLEAN}".encode(),
    "title with more commas": f"Sales by a, b, c, d, e, f, g\n\n{CLEAN}".encode(),
    "groups above names": f"Who,,What,,,,\n{CLEAN}".encode(),
    "hint for Excel": f"sep=,\n{CLEAN}".encode(),
    "fenced": f"```csv\n{CLEAN}```\n".encode(),
    "closing separators": CLEAN.replace("\n", ",\n").encode(),
    "padded": CLEAN.replace(", ", "@").replace(",", ", ").replace("@", ", ").encode(),
    "backslashes": CLEAN.replace('""x""', r"\"x\"").encode(),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "LZ4": pa.compress(CLEAN.encode(), "lz4", asbytes=True),
    "JSON lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "JSON array": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
}


class Loader:
    """Loads into the table `t` of one database, on the shared server."""

    def __init__(self, server, database, folder):
        self.server = server
        self.database = database
        self.folder = folder

    def run(self, contents, *flags):
        paths = []
        for number, content in enumerate(contents if isinstance(contents, list) else [contents]):
            paths.append(self.folder / f"file {number}")
            paths[-1].write_bytes(content if isinstance(content, bytes) else content.encode())
        command = [self.server.binary, "load", *paths, "--table", f"{self.database}.t", *flags]
        command += ["--port", str(self.server.mysql_port)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    def load(self, contents, *flags):
        """Give the remarks."""
        result = self.run(contents, *flags)
        assert result.returncode == 0, result.stderr
        return result.stderr

    def refuse(self, contents, *flags):
        result = self.run(contents, *flags)
        assert result.returncode == 1, result.stderr
        return result.stderr.splitlines()[-1]

    def sql(self, sql):
        with self.server.connect(self.database, conv={}) as connection:
            return rows(connection, sql)

    def columns(self):
        return [row[:2] for row in self.sql("DESCRIBE t")]

    def rows(self):
        return self.sql("SELECT * FROM t ORDER BY 1")


@pytest.fixture
def loader(server, database, tmp_path):
    return Loader(server, database, tmp_path)


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(loader, way):
    loader.load(SAVED[way])
    assert (loader.columns(), loader.rows()) == (COLUMNS, ROWS)


def test_rows_of_empty_fields_are_not_left_out_silently(loader):
    remarks = loader.load('a,b\n1,x\n\n,\n2,y\n"",""\n')
    assert "all empty are left out: 2, the first at line 4" in remarks
    assert loader.rows() == [("1", "x"), ("2", "y")]
    assert "left out" not in loader.load("Title,\n,\na,b\n3,z\n\n4,z\n")


@pytest.mark.parametrize(
    ("text", "cause", "flags", "loaded"),
    [
        ("a\n01/02/2024\n", "'01/02/2024' on line 2", "--date-order dmy", ["2024-02-01"]),
        ("a\n01/02/2024\n", "ambiguous", "--date-order mdy", ["2024-01-02"]),
        ("a\n24/01/15\n", "ymd", "--date-order dmy", ["2015-01-24"]),
        ("a;b\n1.234;x\n", "'1.234' on line 2", "--decimal comma", ["1234"]),
        ('a,b\n"1,234",x\n', "ambiguous", "--decimal point", ["1234"]),
        ('a,b\n"1,234",x\n', "ambiguous", "--decimal comma", ["1.234"]),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4", "--skip-last 1", ["x", "y"]),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals", "--skip-last 0", ["Total", "x", "y"]),
        ("a,b\nm,kg\n1,2\n3,4\n", "line 2", "--header-lines 2", ["1", "3"]),
        ("a,b,c\n-,$,-\n1,2,x\n3,4,y\n", "line 2", "--header-lines 2", ["1", "3"]),
        ("a,2019,2020\nx,1,2\n", "header or data", "--header-lines 1", ["x"]),
        ("a,2019\nx,1\n", "header or data", "--header-lines 1", ["x"]),
        ("a\n1,5\n2,25\n", "line 1", "--separator none", ["1.5", "2.25"]),
        ("Report\n1,2\n3,4\n", "line 1", "--skip-lines 1", ["1", "3"]),
        ('a,b\n"x" y,1\n', "line 2 has text after", "--quote none", ['"x" y']),
        ("a,b\nПлюш,1\n".encode("cp1251"), "line 2", "--encoding windows-1251", ["Плюш"]),
    ],
)
def test_doubt_stops_the_load_and_names_the_flag(loader, text, cause, flags, loaded):
    message = loader.refuse(text)
    assert cause in message
    assert flags in message or (flags.startswith("--encoding") and "--encoding" in message)
    assert loader.sql("SHOW TABLES") == []
    loader.load(text, *flags.split())
    assert [row[0] for row in loader.rows()] == loaded


def test_other_columns_settle_doubt(loader):
    remarks = loader.load("a;b;c;d\n1.234;0,5;01/02/2024;02/13/2024\n")
    assert loader.rows() == [("1234", "0.5", "2024-01-02", "2024-02-13")]
    assert "column 'c' is read with the month first" in remarks


def test_a_point_that_may_be_for_thousands_is_reported(loader):
    remarks = loader.load("a\tb\tday\n1.200\t1.5\t45306\n")
    assert "'1.200' is read with a decimal point (see --decimal)" in remarks
    assert "'b'" not in remarks
    assert "'day' stays numbers, but may be a spreadsheet's dates" in remarks


def test_thousands_points(loader):
    loader.load("a;b;c\n83.200.000;1.400.000.000;0,5\n9.100;1;1\n")
    assert loader.rows() == [("9100", "1", "1"), ("83200000", "1400000000", "0.5")]


def test_a_wide_file(loader):
    names = [f"a rather long name {number}" for number in range(2000)]
    text = ",".join(names) + "\n" + ",".join(map(str, range(2000)))
    loader.load(text)
    loader.load(text)
    assert loader.sql(f"SELECT sum(`{names[-1]}`) FROM t") == [("3998",)]


@pytest.mark.parametrize(
    ("values", "type_name"),
    [
        ("9223372036854775807 -9223372036854775808", "bigint"),
        ("9223372036854775808 1", "largeint"),
        ("1" * 39 + " 1", "text"),
        ("0.30000000000000004 0.5", "double"),
        ("12345678901234567.25 0.50", "decimal(38,2)"),
        ("999999999999999.99 0.25", "decimal(38,2)"),
        ("1700000000000.1233 0.5", "double"),
        ("9007199254740993 1e3", "text"),
        ("+4420 +3120", "text"),
        ("192.168.100.200 172.100.100.100", "text"),
        ("1.2.10 1.2.11", "text"),
        ("(1) (2)", "text"),
        ("13/01/2024 01/13/2024", "text"),
        ("2024-02-30 2024-02-28", "text"),
        ("NA None", "text"),
    ],
)
def test_inferred_types_lose_nothing(loader, values, type_name):
    loader.load("n,a\n" + "".join(f"{n},{text}\n" for n, text in enumerate(values.split())))
    assert loader.columns()[1] == ("a", type_name)
    assert [row[1] for row in loader.rows()] == values.split()


def test_the_last_row_counts_for_types_and_the_encoding(loader):
    text = "n,a,b,c\n" + "".join(f'{n},{n},{n},"x\n{n}"\n' for n in range(60_000))
    remarks = loader.load((text + "60000,0.5,soon,é\n").encode("cp1252"))
    assert [name for _, name in loader.columns()] == ["bigint", "double", "text", "text"]
    assert "'b' is text because of 'soon' on line 120002" in remarks
    assert loader.sql("SELECT count(DISTINCT c), sum(a), max(c) FROM t") == [
        ("60001", "1799970000.5", "é")
    ]


def test_text_is_kept_as_it_is(loader):
    loader.load('n,a\n1, x \n2,""\n3,\n4,"\\N"\n5,\\N\n6,"a\tb\r\n"\n7,NULL\n8,\ufeffx\n')
    expected = [" x ", "", None, "\\N", None, "a\tb\r\n", "NULL", "\ufeffx"]
    assert [row[1] for row in loader.rows()] == expected


def test_without_a_header_columns_go_by_place(loader):
    loader.load("1|x|\n2|y|\n")
    loader.load("3\tz\n")
    assert loader.columns() == [("c1", "bigint"), ("c2", "text")]
    assert loader.rows() == [("1", "x"), ("2", "y"), ("3", "z")]
    assert "3 columns" in loader.refuse("4,x,5\n")


@pytest.mark.parametrize(
    "text", ["Report\n\na\n1\n2\n", "By:,me\nOn:,2024-01-02\n\na,b\n1,3\n2,4\n"]
)
def test_a_title_may_be_as_wide_as_a_narrow_table(loader, text):
    assert "the table begins after line" in loader.load(text)
    assert loader.sql("SELECT sum(a) FROM t") == [("3",)]


def test_no_digit_is_lost_beside_a_fraction(loader):
    loader.load(
        '{"a": 999999999999999.99, "l": [9007199254740993], "w": [1]}\n{"a": 0.5, "l": [0.5]}'
    )
    assert [name for _, name in loader.columns()] == ["decimal(38,2)", "json", "array<bigint>"]
    assert loader.rows()[1] == ("999999999999999.99", "[9007199254740993]", "[1]")


@pytest.mark.parametrize(
    ("text", "name", "loaded"),
    [
        ("# of items,b\n1,x\n2,y\n", "# of items", ["1", "2"]),
        ("# 1 hit,5\nsong,6\n", "c1", ["# 1 hit", "song"]),
        ("# made by us, today\na,b\n1,2\n", "a", ["1"]),
        ('a\n1\n""\n\n2\n', "a", [None, "1", "2"]),
        ('a,b\n1,2\n""\n', "a", ["1"]),
        ("a\n```c\nx\n", "a", ["```c", "x"]),
        ("```\na\n1\n```\n", "a", ["1"]),
    ],
)
def test_only_rows_that_are_no_part_of_the_table_are_skipped(loader, text, name, loaded):
    loader.load(text)
    assert (loader.columns()[0][0], [row[0] for row in loader.rows()]) == (name, loaded)


def test_a_cast_that_drops_detail_is_reported(loader):
    loader.sql("CREATE TABLE t (a INT, b DATE, c BIGINT)")
    sink = pa.BufferOutputStream()
    moments = pa.array([90_000], pa.timestamp("s"))
    pa.parquet.write_table(pa.table({"a": [1.5], "b": moments, "c": [1]}), sink)
    remarks = loader.load(sink.getvalue().to_pybytes())
    assert "'a' is double, and loses what int cannot keep" in remarks
    assert "loses what date cannot keep" in remarks
    assert "'c'" not in remarks


def test_odd_names(loader):
    loader.load(',A,a,"b`, c\nd"\n0,1,2,3\n')
    assert [name for name, _ in loader.columns()] == ["c1", "a", "a_2", "b`, c d"]
    assert loader.rows() == [("0", "1", "2", "3")]


def test_several_files_share_one_set_of_columns(loader):
    loader.load(
        ["a,b,c\n1,2,7\n", "b;a\n0,5;2\n", '{"a": 3, "d": true}'], "--types", "c=decimal(4,1)"
    )
    assert [name for _, name in loader.columns()] == ["bigint", "double", "decimal(4,1)", "boolean"]
    assert loader.rows() == [
        ("1", "2", "7.0", None),
        ("2", "0.5", None, None),
        ("3", None, None, "1"),
    ]


def test_json_types(loader):
    loader.load(
        '{"a": 1, "s": "12", "l": [1, 2.5], "o": {"k": [1]}, "m": 1, "p": 10.0}\n'
        '{"A": 2, "s": "", "l": [], "o": "x", "m": "y", "d": "31/01/2024"}\n{}\n'
    )
    types = ["bigint", "text", "array<double>", "json", "text", "double", "date"]
    assert [name for _, name in loader.columns()] == types
    assert loader.rows() == [
        (None,) * 7,
        ("1", "12", "[1, 2.5]", '{"k":[1]}', "1", "10", None),
        ("2", "", "[]", '"x"', "y", None, "2024-01-31"),
    ]


def test_a_string_beside_documents_stays_a_string(loader):
    values = [{"x": 1}, "[INFO] up", "[1]", "{"]
    loader.load("\n".join(json.dumps({"n": n, "a": a}) for n, a in enumerate(values)))
    assert [json.loads(row[1]) for row in loader.rows()] == values


def test_a_date_of_six_digits_needs_its_order(loader):
    loader.sql("CREATE TABLE t (a DATE)")
    assert "--date-order ymd" in loader.refuse("a\n010203\n", "--date-order", "dmy")
    loader.load("a\n010203\n", "--date-order", "ymd")
    loader.load("a\n20240131\n")
    assert loader.rows() == [("2001-02-03",), ("2024-01-31",)]


def test_an_existing_table_decides_names_and_types(loader):
    loader.sql(
        "CREATE TABLE t (order_id INT NOT NULL, code VARCHAR(10), price DECIMAL(6, 1), "
        "paid BOOLEAN, twice INT AS (order_id * 2), note VARCHAR(4) DEFAULT 'none')"
    )
    text = "Paid,Code,Order ID,Price,Extra\nyes,01/02/2024,7.0,1.25,x\n"
    assert "'extra' is not in the table. Give --ignore-extra" in loader.refuse(text)
    remarks = loader.load(text, "--ignore-extra")
    assert "is rounded to fit decimal(6,1)" in remarks
    assert "lacks 'note'" in remarks
    loader.load('{"order_id": 8}\n{"order_id": "9", "note": null}')
    assert loader.rows() == [
        ("7", "01/02/2024", "1.3", "1", "14", "none"),
        ("8", None, None, None, "16", "none"),
        ("9", None, None, None, "18", None),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\nn,s\n1,a\n\n2,toolong\n", "Line 6, column [s]: 'toolong'"),
        ("n,s\n1,a\n300,b\n", "Line 3, column [n]: '300'"),
        ("n,s\n1.5,a\n", "Line 2, column [n]: '1.5'"),
        ("n,s\n1,a\n2,a\nsoon,b\n", "'soon' on line 4"),
        ("n,s\n1,a\n2\n", "line 3 has 1 field, where the header has 2"),
        ("n,s\n1,a,x\n2,b,y\n", "line 1 is unlike the rows below"),
        ('n,s\n1,a\n2,"b\n', "line 3 has a quote that is never closed"),
        ("x,y\n1,a\n", "--header-lines 0"),
        ('[{"n": 1},\n{"n": 2}', "never closed"),
        ('{"n": 1}\n{"n": 2,}\n', "line 2"),
        ("n,s\n1,é\n".encode() + b"2,\xe9\n", "line 3 is not UTF-8"),
        (gzip.compress(b"n,s\n1,a\n", mtime=0)[:-5], "gzip"),
        (b"PK\x03\x04\x14\x00", "save it as CSV"),
        (b"PAR1\x15\x00\x15", "Parquet"),
        (" \n", "empty"),
    ],
)
def test_a_fault_is_named_and_nothing_is_loaded(loader, text, cause):
    loader.sql("CREATE TABLE t (n TINYINT, s VARCHAR(4))")
    assert cause in loader.refuse(text)
    assert loader.rows() == []


def test_a_fault_in_a_later_file_is_found_first(loader):
    assert "file 1: line 3" in loader.refuse(["a,b\n1,2\n", "a,b\n1,2\n3\n"])
    assert loader.sql("SHOW TABLES") == []


def write_stream(table, sink):
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.orc.write_table, write_stream])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_column_files(loader, write, pack):
    sink = pa.BufferOutputStream()
    day = datetime.date(2024, 1, 2)
    write(pa.table({"Id": [1, 2], "day": [day, None], "tags": [["a"], []]}), sink)
    loader.load(pack(sink.getvalue().to_pybytes()))
    assert loader.columns() == [("Id", "bigint"), ("day", "date"), ("tags", "array<text>")]
    assert loader.rows() == [("1", "2024-01-02", '["a"]'), ("2", None, "[]")]


def test_a_column_that_no_table_can_hold(loader):
    sink = pa.BufferOutputStream()
    spans = pa.array([(1, 2, 3)], pa.month_day_nano_interval())
    write_stream(pa.table({"a": [1], "span": spans, "nothing": pa.nulls(1)}), sink)
    stream = sink.getvalue().to_pybytes()
    assert "no type for an interval. Give --ignore-extra" in loader.refuse(stream)
    loader.load(stream, "--ignore-extra")
    assert loader.rows() == [("1", None)]


def test_zones_are_converted(loader):
    loader.load(
        "a\n2024-01-01T12:00:00.25Z\n2024-01-01 12:00 +01:00\n", "--time-zone", "Asia/Tokyo"
    )
    assert loader.rows() == [("2024-01-01 20:00:00.000",), ("2024-01-01 21:00:00.250",)]


def test_a_user_needs_only_to_load(loader, connection):
    user = f"{loader.database}_loader"
    loader.sql("CREATE TABLE t (a INT)")
    rows(connection, f"CREATE USER {user} IDENTIFIED BY 'a:b'")
    login = ["--user", user, "--password", "a:b", "--http-port", str(loader.server.http_port)]
    assert "denied" in loader.refuse("a\n1\n", *login)
    rows(connection, f"GRANT LOAD_PRIV ON {loader.database}.t TO {user}")
    loader.load("a\n1\n", *login)
    assert value(connection, "SELECT count(*) FROM t") == 1


def test_over_tls(start_server, tmp_path):
    certificate, key = make_certificate(tmp_path)
    server = start_server("--tls-cert", certificate, "--tls-key", key)
    loader = Loader(server, "db", tmp_path)
    loader.load(CLEAN, "--tls-ca", certificate)
    assert loader.rows() == ROWS


def test_a_pipe_into_a_new_directory_with_a_progress_bar(binary, tmp_path):
    terminal, other_end = pty.openpty()
    command = [binary, "load", "-", "--table", "shop.sales", "--data", tmp_path / "data"]
    result = subprocess.run(
        command, input=SAVED["gzip"], stdout=subprocess.PIPE, stderr=other_end, check=True
    )
    assert b"####] 100%" in os.read(terminal, 4096)
    os.close(terminal)
    os.close(other_end)
    assert result.stdout.startswith(b"Created shop.sales (id bigint, name text, ")
    assert b"Loaded 3 rows" in result.stdout
    query = [
        binary,
        "sql",
        "--data",
        tmp_path / "data",
        "-e",
        "SELECT sum(amount) s FROM shop.sales",
    ]
    assert subprocess.check_output(query) == b"s\n1227.25\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--table a.b", "Name the files"),
        ("x --table b", "shop.sales"),
        ("x --table a.b --date-order up", "dmy, mdy or ymd"),
        ("x --table a.b --skip-lines -1", "--skip-lines"),
    ],
)
def test_usage(binary, tmp_path, words, cause):
    command = [binary, "load", "--data", tmp_path, *words.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, cause in result.stderr) == (2, True)


def test_a_query_by_path_finds_the_table_too(files):
    files.write("a.csv", '"Sales\nreport"\r\n\r\nid;name\r\n1;"a;b"\r\n2;c\r\n')
    sql = f"SELECT id + 1, name FROM '{files.folder}/a.csv' ORDER BY id"
    assert files.rows(sql) == [(2, "a;b"), (3, "c")]
