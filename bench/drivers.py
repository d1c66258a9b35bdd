"""How each engine is opened, loaded and queried. Each driver imports its library when opened."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tests.support.process import HOST, ServerProcess

if TYPE_CHECKING:
    from bench.workload import Column, Table

Row = tuple[Any, ...]
MYSQL_DECIMAL_TYPES = {0, 246}


@dataclass
class Answer:
    """Rows of text and None, or from DuckDB of Python values."""

    names: list[str]
    rows: list[Row]
    decimal_columns: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Settings:
    binary: Path
    threads: int
    memory_limit: str | None = None  # For Dory only, as are the rest.
    file_root: Path | None = None
    flags: tuple[str, ...] = ()
    environment: dict[str, str] | None = None


class Driver(Protocol):
    version: str
    server_pid: int | None

    def load(self, table: Table) -> None:
        """Return once the table's rows are durable."""

    def execute(self, sql: str) -> Callable[[], Answer]:
        """Run a query and receive all of its result. The function returned only reshapes it."""

    def stored_bytes(self) -> int: ...

    def close(self) -> None: ...


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class Dory:
    """Uses a compiled client, because parsing rows in Python would outlast many queries."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        import MySQLdb

        flags = ["--threads", str(settings.threads), *settings.flags]
        if settings.memory_limit:
            flags += ["--memory-limit", settings.memory_limit]
        if settings.file_root:
            flags += ["--file-root", str(settings.file_root)]
        self.server = ServerProcess(settings.binary, folder, flags)
        self.server.environment = settings.environment or {}
        is_new = not self.server.data.exists()
        self.server.start()
        self.server_pid: int | None = self.server.process.pid
        try:
            self._connect()
            if is_new:
                self.execute("CREATE DATABASE IF NOT EXISTS bench")
            self.connection.select_db("bench")
        except MySQLdb.Error:
            self.server.stop()
            raise
        self.version = str(self.connection.get_server_info())

    def _connect(self) -> None:
        import MySQLdb

        self.connection = MySQLdb.connect(
            host=HOST, port=self.server.mysql_port, user="root", charset="utf8mb4", conv={}
        )
        self.connection.autocommit(True)

    def another_client(self) -> Dory:
        """Closing it leaves the server running."""
        client = copy.copy(self)
        client.server_pid = None
        client._connect()
        client.connection.select_db("bench")
        return client

    def load(self, table: Table) -> None:
        self.execute(table.ddl)
        headers = {"column_separator": f"\\x{ord(table.separator):02x}"}
        if table.is_json:
            headers = {"format": "json", "read_json_by_line": "true"}
        elif table.is_parquet:
            headers = {"format": "parquet"}
        elif table.padded:
            headers["columns"] = ",".join([*(column.name for column in table.columns), "padding"])
        reply = self.server.load_file("bench", table.name, table.path, headers)
        if reply["Status"] != "Success":
            raise RuntimeError(f"loading {table.name}: {reply['Message']}")

    def execute(self, sql: str) -> Callable[[], Answer]:
        self.connection.query(sql)
        result = self.connection.store_result()
        rows = result.fetch_row(0) if result else ()

        def answer() -> Answer:
            fields = result.describe()
            decimals = (i for i, field in enumerate(fields) if field[1] in MYSQL_DECIMAL_TYPES)
            texts = [tuple(map(self._text, row)) for row in rows]
            return Answer([field[0] for field in fields], texts, frozenset(decimals))

        return answer

    @staticmethod
    def _text(cell: bytes | str | None) -> str | None:
        return cell.decode(errors="replace") if isinstance(cell, bytes) else cell

    def stored_bytes(self) -> int:
        return folder_bytes(self.server.data)

    def close(self) -> None:
        self.connection.close()
        if self.server_pid and (status := self.server.stop()):
            raise RuntimeError(f"Dory exited with status {status}:\n{self.server.log()[-2000:]}")


def duckdb_source(table: Table) -> str:
    fields = {column.name: column.type for column in table.columns}
    if table.is_json:
        return f"FROM read_json('{table.path}', columns = {fields}, format = 'newline_delimited')"
    if table.is_parquet:
        return f"FROM read_parquet('{table.path}')"
    if table.padded:
        fields["padding"] = "VARCHAR"
    return f"""SELECT {", ".join(column.name for column in table.columns)}
        FROM read_csv('{table.path}', columns = {fields}, delim = '{table.separator}',
            quote = '', escape = '', nullstr = '\\N', header = false, auto_detect = false)"""


class DuckDB:
    server_pid: int | None = None

    def __init__(self, folder: Path, settings: Settings) -> None:
        import duckdb

        self._path = folder / "bench.duckdb"
        self.connection = duckdb.connect(self._path, config={"threads": settings.threads})
        self.execute("SET enable_progress_bar = false")
        self.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")  # As in Doris.
        self.version = str(duckdb.__version__)

    def load(self, table: Table) -> None:
        definitions = [
            f"{column.name} {column.type}{'' if column.nullable else ' NOT NULL'}"
            for column in table.columns
        ]
        self.execute(f"CREATE TABLE {table.name} ({', '.join(definitions)})")
        self.execute(f"INSERT INTO {table.name} {duckdb_source(table)}")
        self.execute("CHECKPOINT")

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> Callable[[], Answer]:
        rows = self.connection.execute(sql, parameters).fetchall()
        return lambda: Answer([field[0] for field in self.connection.description], rows)

    def stored_bytes(self) -> int:
        return self._path.stat().st_size

    def close(self) -> None:
        self.connection.close()


CLICKHOUSE_TYPES = {
    "TINYINT": "Int8",
    "SMALLINT": "Int16",
    "INT": "Int32",
    "BIGINT": "Int64",
    "DOUBLE": "Float64",
    "DATE": "Date",
    "DATETIME": "DateTime('UTC')",
}
CLICKHOUSE_SETTINGS = {
    # A query that takes longer counts as failed, and is left out of the means.
    "max_execution_time": 20,
    "use_query_cache": 0,
    "use_query_condition_cache": 0,
    # Standard SQL: outer joins pad with NULL.
    "join_use_nulls": 1,
    # Fields are taken as they stand.
    "format_csv_allow_double_quotes": 0,
    "format_csv_allow_single_quotes": 0,
    "input_format_csv_allow_whitespace_or_tab_as_delimiter": 1,
    "input_format_csv_detect_header": 0,
    "input_format_csv_empty_as_default": 0,
    "input_format_csv_trim_whitespaces": 0,
}


def clickhouse_column(column: Column) -> str:
    if column.type.startswith("DECIMAL"):
        name = column.type
    elif re.match("STRING|VARCHAR|CHAR", column.type):
        name = "String"
    else:
        name = CLICKHOUSE_TYPES[column.type]
    return f"{column.name} Nullable({name})" if column.nullable else f"{column.name} {name}"


class ClickHouse:
    server_pid: int | None = None

    def __init__(self, folder: Path, settings: Settings) -> None:
        import chdb
        import chdb.session

        self._session = chdb.session.Session(str(folder / "data"))
        limits = ("max_threads", "max_insert_threads", "max_parsing_threads")
        values = CLICKHOUSE_SETTINGS | dict.fromkeys(limits, settings.threads)
        self.execute("SET " + ", ".join(f"{name} = {value}" for name, value in values.items()))
        self.execute("CREATE DATABASE IF NOT EXISTS bench")
        self.execute("USE bench")
        self.version = str(chdb.engine_version)

    def load(self, table: Table) -> None:
        self.execute(
            f"""CREATE TABLE {table.name} ({", ".join(map(clickhouse_column, table.columns))})
            ENGINE = MergeTree ORDER BY ({table.key}) SETTINGS fsync_after_insert = 1"""
        )
        self.execute(
            f"""SET max_execution_time = 0, format_csv_delimiter = '{table.separator}',
            input_format_csv_allow_variable_number_of_columns = {int(table.padded)}"""
        )
        form = "JSONEachRow" if table.is_json else "Parquet" if table.is_parquet else "CSV"
        self.execute(f"INSERT INTO {table.name} FROM INFILE '{table.path}' FORMAT {form}")

    def execute(self, sql: str) -> Callable[[], Answer]:
        output = self._session.query(sql, "JSONCompactEachRowWithNamesAndTypes").bytes()

        def answer() -> Answer:
            names, types, *rows = (
                json.loads(line, parse_int=str, parse_float=str) for line in output.splitlines()
            )
            decimals = (index for index, name in enumerate(types) if "Decimal" in name)
            return Answer(names, [tuple(row) for row in rows], frozenset(decimals))

        return answer

    def stored_bytes(self) -> int:
        """Leaves out the parts that merges have replaced, which linger for some minutes."""
        sql = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'bench'"
        return int(self.execute(sql)().rows[0][0])

    def close(self) -> None:
        self._session.close()


DRIVERS: dict[str, Callable[[Path, Settings], Driver]] = {
    "dory": Dory,
    "duckdb": DuckDB,
    "clickhouse": ClickHouse,
}
