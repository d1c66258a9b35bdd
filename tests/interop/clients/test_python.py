"""PyMySQL, mysql-connector-python, and SQLAlchemy with pydoris and pandas."""

import io
from datetime import date, datetime
from decimal import Decimal

import mysql.connector
import pandas
import pymysql
import pytest
import sqlalchemy

from tests.interop.clients.samples import COLUMNS, HASHED_USER, TEXTS, USER

READERS = {"DECIMAL": Decimal, "DATETIME": datetime.fromisoformat, "DATE": date.fromisoformat}
READERS |= dict.fromkeys(["INT", "BOOLEAN", "TINYINT", "SMALLINT", "BIGINT"], int)
READERS |= dict.fromkeys(["FLOAT", "DOUBLE"], float)
FULL = tuple(
    READERS.get(kind.replace("(", " ").split()[0], str)(text) for kind, text in COLUMNS.values()
)
EMPTY = (2,) + (None,) * (len(TEXTS) - 1)
INSERT = f"INSERT INTO sample VALUES ({', '.join(['%s'] * len(TEXTS))})"


def write_and_read(connection, cursor):
    cursor.executemany(INSERT, [FULL, EMPTY])
    connection.commit()
    cursor.execute("SELECT * FROM sample WHERE k >= %s ORDER BY k LIMIT %s", (1, 5))
    assert list(cursor.fetchall()) == [FULL, EMPTY]
    assert [column[0] for column in cursor.description] == list(COLUMNS)


def test_pymysql(login):
    with pymysql.connect(**login | {"password": login["password"].encode()}) as connection:
        write_and_read(connection, connection.cursor())
        with pytest.raises(pymysql.ProgrammingError, match=r"1146.*absent"):
            connection.cursor().execute("SELECT * FROM absent")


@pytest.mark.parametrize("prepared", [True, False])
def test_mysql_connector(login, prepared):
    with mysql.connector.connect(**login, use_pure=True) as connection:
        cursor = connection.cursor(prepared=prepared)
        write_and_read(connection, cursor)
        with pytest.raises(mysql.connector.Error) as caught:
            cursor.execute("SELECT absent FROM sample WHERE k = %s", (1,))
        assert (caught.value.errno, caught.value.sqlstate) == (1054, "42S22")


def test_mysql_connector_streams_a_parameter(login):
    with mysql.connector.connect(**login, use_pure=True) as connection:
        cursor = connection.cursor(prepared=True)
        cursor.execute("SELECT length(%s)", (io.BytesIO(b"x" * 1_000_000),))
        assert cursor.fetchall() == [(1_000_000,)]


def test_mysql_connector_resets_and_changes_its_user(login):
    with mysql.connector.connect(**login, use_pure=True) as connection:

        def ask(sql):
            with connection.cursor() as cursor:
                cursor.execute(sql)
                return cursor.fetchall()

        ask("SET @kept = 1")
        assert connection.cmd_reset_connection()
        assert ask("SELECT @kept, current_user()") == [(None, f"'{USER}'@'%'")]
        connection.cmd_change_user(HASHED_USER, login["password"], login["database"])
        assert ask("SELECT current_user(), database()") == [
            (f"'{HASHED_USER}'@'%'", login["database"])
        ]


@pytest.fixture
def engine(login):
    username = login.pop("user")
    url = sqlalchemy.URL.create("doris", username=username, query={"charset": "utf8mb4"}, **login)
    engine = sqlalchemy.create_engine(url)
    yield engine
    engine.dispose()


def test_sqlalchemy(engine, database):
    inspector = sqlalchemy.inspect(engine)
    assert database in inspector.get_schema_names()
    assert inspector.get_table_names() == ["sample"]
    assert not inspector.has_table("absent")
    assert [column["name"] for column in inspector.get_columns("sample")] == list(COLUMNS)
    with engine.begin() as connection:
        connection.exec_driver_sql(INSERT, [FULL, EMPTY])
    table = sqlalchemy.Table("sample", sqlalchemy.MetaData(), autoload_with=engine)
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM sample ORDER BY k").all() == [FULL, EMPTY]
        query = sqlalchemy.select(table.c.day, table.c.money).where(table.c.k == 1).limit(1)
        assert connection.execute(query).all() == [(FULL[9], FULL[8])]
        with pytest.raises(sqlalchemy.exc.ProgrammingError, match="1146"):
            connection.exec_driver_sql("SELECT * FROM absent")


def test_pandas(engine):
    frame = pandas.DataFrame({"k": [1, 2], "wide": [0.5, None], "label": ["é", "b"]})
    assert frame.to_sql("sample", engine, if_exists="append", index=False) == 2
    read = pandas.read_sql("SELECT k, wide, label FROM sample ORDER BY k", engine)
    pandas.testing.assert_frame_equal(read, frame)
