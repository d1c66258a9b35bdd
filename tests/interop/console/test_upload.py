"""Files that are dropped on the page."""

import datetime
import gzip
import io
import json

import pyarrow
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet
import pytest
from playwright.sync_api import expect

from tests.support.server import rows, value
from tests.support.work import CREATE_TABLE

DAY = datetime.date(2024, 1, 31)
RECORDS = [{"Café name": 'a;"b"', "n": 1, "day": DAY}, {"Café name": "é", "n": None, "day": DAY}]
TEXT = 'Café name;n;day\n"a;""b""";1;2024-01-31\né;;2024-01-31\n'.encode()


def written(write):
    file = io.BytesIO()
    write(pyarrow.Table.from_pylist(RECORDS), file)
    return file.getvalue()


FILES = {
    "sales.csv": TEXT,
    "sales.csv.gz": gzip.compress(TEXT, mtime=0),
    "sales.json": json.dumps(RECORDS, default=str, indent=2).encode(),
    "sales.jsonl": "\n".join(json.dumps(record, default=str) for record in RECORDS).encode(),
    "sales.parquet": written(pyarrow.parquet.write_table),
    "sales.orc": written(pyarrow.orc.write_table),
    "sales.arrow": written(pyarrow.feather.write_feather),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_becomes_a_table(console, database, connection, name):
    console.drop(name, FILES[name])
    console.button("Load").click()
    expect(console.status).to_contain_text(f"Loaded 2 rows into {database}.sales")
    loaded = rows(connection, "SELECT `café_name`, n, day FROM sales ORDER BY 1")
    assert loaded == [tuple(record.values()) for record in RECORDS]
    console.button("Show the table").click()
    expect(console.cells).to_have_count(6)


def test_columns_meet_an_existing_tables_by_name_or_position(console, connection):
    rows(connection, CREATE_TABLE)
    console.drop("t.csv", b"Note,ID,extra,price\n1.50,1,x,7\n")
    expect(console.field("The column for extra")).to_have_value("Left out")
    console.field("The column for price").select_option("amount · int")
    console.button("Load").click()
    expect(console.status).to_contain_text("Loaded 1 row")
    console.drop("other.tsv", b"2\t8\tb\n3\t9\tc\n")
    console.field("Table").select_option("t")
    console.button("Load").click()
    expect(console.status).to_contain_text("Loaded 2 rows")
    assert rows(connection, "SELECT * FROM t ORDER BY id") == [
        (1, 7, "1.50"),
        (2, 8, "b"),
        (3, 9, "c"),
    ]


def test_a_late_value_that_does_not_fit_leaves_nothing(console, connection, tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("id,code\n" + "1234567,1234567\n" * 400_000 + "0,00042\n")
    console.visit("Upload")
    console.page.locator("input[type=file]").set_input_files(path)
    expect(console.field("The type for code")).to_have_value("bigint")
    console.button("Load").click()
    expect(console.alert).to_contain_text("00042")
    assert rows(connection, "SHOW TABLES") == []
    console.field("The type for code").fill("string")
    console.field("The name for id").fill("")
    console.button("Load").click()
    expect(console.status).to_contain_text("Loaded 400,001 rows")
    assert value(connection, "SELECT * FROM codes ORDER BY 1 LIMIT 1") == "00042"


@pytest.mark.parametrize("late", ["007,2024-01-31", "7,2024-01-31 10:30:00"])
def test_a_changed_type_leaves_the_other_columns_checked(console, connection, tmp_path, late):
    path = tmp_path / "days.csv"
    path.write_text("id,code,day\n" + "1,1234567,2024-01-31\n" * 60_000 + f"1,{late}\n")
    console.visit("Upload")
    console.page.locator("input[type=file]").set_input_files(path)
    console.field("The type for id").fill("int")
    console.button("Load").click()
    expect(console.alert).to_contain_text("Line 60002")
    assert rows(connection, "SHOW TABLES") == []


def test_a_changed_type_is_cast_strictly(console, connection):
    console.drop("bad.csv", b"id,code\n1,007\n2,many\n")
    console.field("The type for code").fill("int")
    console.button("Load").click()
    expect(console.alert).to_contain_text("many")
    console.drop("good.csv", b'id,code\n1,007\n2,""\n')
    expect(console.field("Name")).to_have_value("good")
    console.field("The type for code").fill("int")
    console.button("Load").click()
    expect(console.status).to_contain_text("Loaded 2 rows")
    assert rows(connection, "SELECT * FROM good ORDER BY id") == [(1, 7), (2, None)]


@pytest.mark.parametrize(
    ("content", "skipped", "correction", "count"),
    [
        (b"Oslo,Norway\nLima,Peru\nRome,Italy\n", ["Oslo,Norway"], "The first line is data", 3),
        (b"alice,N/A\nbob,2\ncarol,3\n", ["alice,N/A"], "The first line is data", 3),
        (
            b"name\nalice\nbob\nSmith, John\nDoe, Jane\nRoe, Rich\n",
            ["name\nalice\nbob", "Smith, John"],
            "Each line is one value",
            5,
        ),
    ],
)
def test_skipped_lines_are_shown_and_can_be_kept(console, content, skipped, correction, count):
    console.drop("few.csv", content)
    expect(console.page.locator(".layout pre")).to_have_text(skipped)
    console.field(correction).click()
    expect(console.field(correction)).to_be_checked()
    console.button("Load").click()
    expect(console.status).to_contain_text(f"Loaded {count} rows")


@pytest.mark.parametrize(
    ("content", "loaded"),
    [
        (b'"two\nlines",select,\n1.5,true,x\n', [(1.5, 1, "x")]),
        (b'{"tags": [1, 2], "dc:more": {"a": 1}}\n', [("[1, 2]", '{"a":1}')]),
    ],
)
def test_awkward_names_and_first_columns(console, connection, content, loaded):
    console.drop("odd", content)
    console.button("Load").click()
    expect(console.status).to_contain_text("Loaded 1 row")
    assert rows(connection, "SELECT * FROM odd") == loaded


def test_a_table_is_not_replaced_or_dropped_for_its_name(console, connection):
    rows(connection, CREATE_TABLE)
    console.drop("sales.csv", TEXT)
    console.field("Name").fill("t")
    console.button("Load").click()
    expect(console.alert).to_contain_text("exists")
    assert rows(connection, "SHOW TABLES") == [("t",)]


def test_a_file_that_cannot_be_read(console):
    console.drop("empty.csv", b"")
    expect(console.alert).to_have_text("The file is empty")
    console.drop("cut.parquet", FILES["sales.parquet"][:50])
    expect(console.alert).to_contain_text("Parquet")
