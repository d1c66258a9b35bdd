"""What the clients of a soak do. Each keeps account of what the server has acknowledged to it."""

import base64
import collections
import contextlib
import gzip
import json
import random
import socket
import struct

import pymysql
from pymysql.constants import COMMAND

from tests.support.process import HOST
from tests.support.server import rows, value
from tests.support.wire import Wire
from tests.support.work import ENDLESS_NUMBERS, ENDLESS_QUERY

# Every commit of events has a multiple of this many rows, whose amounts add up to zero.
BATCH_ROWS = 10
# A client deletes its events beyond this many, so that the data does not grow for ever.
KEPT_ROWS = 6000
ACCOUNT_COUNT = 200
WRITE_CONFLICT = 1213
BIGINT = 8

EVENT_COLUMNS = "day, client, amount, note"
DAILY = "SELECT day, client, count(*) AS n, sum(amount) AS amount FROM events GROUP BY day, client"
WEALTH = "SELECT client, count(*) AS n, sum(balance) AS balance FROM accounts GROUP BY client"
DEFINITIONS = [
    """CREATE TABLE events (day INT NOT NULL, client INT, amount BIGINT, note STRING)
       DUPLICATE KEY (day, client) AUTO PARTITION BY LIST (day) ()""",
    "CREATE TABLE accounts (client INT, id INT, balance BIGINT) UNIQUE KEY (client, id)",
    "CREATE TABLE tallies (id INT, n BIGINT SUM) AGGREGATE KEY (id)",
    "CREATE TABLE counters (id INT, n BIGINT) UNIQUE KEY (id)",
    "INSERT INTO counters VALUES (0, 0), (1, 0)",
    f"CREATE MATERIALIZED VIEW daily REFRESH AUTO PARTITION BY (day) AS {DAILY}",
    f"CREATE MATERIALIZED VIEW wealth REFRESH INCREMENTAL ON COMMIT AS {WEALTH}",
]
WHOLE_COMMITS = [
    "SELECT count(*), sum(amount) FROM events",
    "SELECT sum(n), sum(amount) FROM daily",
    f"SELECT sum(n), sum(amount) FROM ({DAILY}) d",
    """SELECT sum(n), sum(amount) FROM
       (SELECT note, count(*) AS n, sum(amount) AS amount FROM events GROUP BY note) g""",
    """SELECT count(*), sum(amount) FROM events e JOIN counters c ON e.client % 2 = c.id""",
    """SELECT max(n), sum(amount) FROM (SELECT amount, row_number() OVER (ORDER BY note) AS n
       FROM events WHERE client % 8 = 0) w""",
]
LISTINGS = [
    "SHOW FULL PROCESSLIST",
    "SHOW TABLE STATUS",
    "SHOW PARTITIONS FROM events",
    "SHOW STREAM LOAD",
    "SHOW STATUS",
    "SELECT count(*) FROM information_schema.columns",
    'SELECT * FROM tasks("type" = "mv")',
    'SELECT * FROM mv_infos("database" = "db")',
    "EXPLAIN ANALYZE SELECT client, max(note) FROM events GROUP BY client",
]

ACTIONS = {}


def action(weight):
    def register(method):
        ACTIONS[method] = weight
        return method

    return register


def as_csv(table):
    return "".join(",".join(map(str, row)) + "\n" for row in table).encode()


def as_values(table):
    return ", ".join(map(str, table))


def reset(connection):
    """Close as a client that has crashed does."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


class Client:
    def __init__(self, server, number, seed):
        self.server = server
        self.number = number
        self.random = random.Random(f"{seed} {number}")
        self.connection = server.connect("db")
        self.event_count = 0
        self.balances = {}
        self.done = collections.Counter()

    def act(self):
        [method] = self.random.choices(list(ACTIONS), list(ACTIONS.values()))
        try:
            method(self)
            self.done[method.__name__] += 1
        except pymysql.MySQLError as error:
            if error.args[0] != WRITE_CONFLICT:
                raise
            self.run("ROLLBACK")
            self.done["conflicts"] += 1

    def run(self, sql):
        return rows(self.connection, sql)

    def load(self, table, body, **headers):
        reply = self.server.stream_load("db", table, body, {"column_separator": ","} | headers)
        assert reply["Status"] == "Success", reply
        return reply

    def new_events(self, count=BATCH_ROWS):
        amounts = [self.random.randrange(1, 10**6) for _ in range(count // 2)]
        return [
            (self.random.randrange(4), self.number, sign * amount, f"note {amount % 5000}")
            for amount in amounts
            for sign in (1, -1)
        ]

    def new_balances(self):
        ids = self.random.sample(range(ACCOUNT_COUNT), self.random.randrange(1, 30))
        return {id: self.random.randrange(10**9) for id in ids}

    def count_events(self, count):
        self.event_count += count
        self.done["rows written"] += count

    @action(8)
    def read_whole_commits(self):
        sql = self.random.choice(WHOLE_COMMITS)
        [(count, amount)] = self.run(sql)
        assert ((count or 0) % BATCH_ROWS, amount or 0) == (0, 0), (sql, count, amount)

    @action(12)
    def read_own_writes(self):
        own = f"WHERE client = {self.number}"
        assert self.run(f"SELECT count(*) FROM events {own}") == [(self.event_count,)]
        assert dict(self.run(f"SELECT id, balance FROM accounts {own}")) == self.balances
        total = value(self.connection, f"SELECT coalesce(sum(balance), 0) FROM accounts {own}")
        assert total == sum(self.balances.values())

    @action(3)
    def read_prepared(self):
        with Wire(self.server) as wire:
            wire.log_in(database="db")
            handle = wire.prepare("SELECT id FROM accounts WHERE client = ?")
            found = wire.execute(handle, (BIGINT, struct.pack("<q", self.number)))
            assert len(found) == len(self.balances)

    @action(4)
    def list_things(self):
        self.run(self.random.choice(LISTINGS))

    @action(10)
    def insert(self):
        self.run(f"INSERT INTO events ({EVENT_COLUMNS}) VALUES {as_values(self.new_events())}")
        self.count_events(BATCH_ROWS)

    @action(4)
    def transact(self):
        self.run("BEGIN")
        self.run(f"INSERT INTO events ({EVENT_COLUMNS}) VALUES {as_values(self.new_events())}")
        self.run(f"INSERT INTO tallies VALUES ({self.random.randrange(8)}, 1)")
        ending = self.random.choice(["COMMIT", "COMMIT", "ROLLBACK"])
        self.run(ending)
        self.count_events(BATCH_ROWS if ending == "COMMIT" else 0)
        self.done["tallied"] += ending == "COMMIT"

    @action(8)
    def load_events(self):
        # The largest are too large for the catalog, and get files.
        [count] = self.random.choices([BATCH_ROWS, 200, 20_000], [100, 50, 1])
        events = self.new_events(count)
        if count <= 200 and self.random.random() < 0.3:
            names = EVENT_COLUMNS.split(", ")
            body = "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in events)
            self.load("events", gzip.compress(body.encode()), format="json", compress_type="gz")
        else:
            self.load("events", as_csv(events), columns=EVENT_COLUMNS)
        self.count_events(count)

    @action(2)
    def load_in_two_phases(self):
        body = as_csv(self.new_events())
        reply = self.load("events", body, columns=EVENT_COLUMNS, two_phase_commit="true")
        ending = self.random.choice(["commit", "abort"])
        headers = {"txn_id": reply["TxnId"], "txn_operation": ending}
        reply = self.server.request("PUT", "/api/db/events/_stream_load_2pc", headers=headers)
        assert reply["status"] == "Success", reply
        self.count_events(BATCH_ROWS if ending == "commit" else 0)

    @action(4)
    def delete_events(self):
        if self.event_count > KEPT_ROWS * self.random.random():
            self.run(f"DELETE FROM events WHERE client = {self.number}")
            self.event_count = 0

    @action(10)
    def upsert(self):
        balances = self.new_balances()
        table = [(self.number, *pair) for pair in balances.items()]
        if self.random.random() < 0.5:
            self.load("accounts", as_csv(table))
        else:
            self.run(f"INSERT INTO accounts VALUES {as_values(table)}")
        self.balances |= balances
        self.done["rows written"] += len(table)

    @action(3)
    def close_accounts(self):
        rest = self.random.randrange(5)
        self.run(f"DELETE FROM accounts WHERE client = {self.number} AND id % 5 = {rest}")
        self.balances = {id: balance for id, balance in self.balances.items() if id % 5 != rest}

    @action(5)
    def increment(self):
        self.run(f"UPDATE counters SET n = n + 1 WHERE id = {self.random.randrange(2)}")

    @action(2)
    def refresh(self):
        view = self.random.choice(["daily", "wealth"])
        self.run(f"REFRESH MATERIALIZED VIEW {view} {self.random.choice(['AUTO', 'COMPLETE'])}")

    @action(3)
    def define(self):
        name = f"own_{self.number}"
        self.run(f"CREATE TABLE {name} AS SELECT * FROM accounts WHERE client = {self.number}")
        self.run(f"CREATE MATERIALIZED VIEW {name}_view REFRESH AUTO ON COMMIT AS "
                 f"SELECT client, max(balance) AS most FROM {name} GROUP BY client")  # fmt: skip
        self.run(f"ALTER TABLE {name} ADD COLUMN extra INT DEFAULT 1")
        self.run(f"ALTER TABLE {name} MODIFY COLUMN extra STRING DEFAULT 1")
        self.run(f"INSERT INTO {name} VALUES (0, 0, 0, '1')")
        self.run(f"DROP MATERIALIZED VIEW {name}_view")
        self.run(f"ALTER TABLE {name} RENAME {name}_old")
        assert self.run(f"SELECT sum(extra) FROM {name}_old") == [(len(self.balances) + 1,)]
        self.run(f"DROP TABLE {name}_old FORCE")

    @action(1)
    def alter_shared_table(self):
        name = f"spare_{self.number}"
        self.run(f"ALTER TABLE events ADD PARTITION {name} VALUES IN ({100 + self.number})")
        self.run(f"ALTER TABLE events DROP PARTITION {name} FORCE")
        self.run(f"ALTER TABLE events MODIFY COLUMN note COMMENT '{name}'")

    @action(1)
    def administer(self):
        user = f"user_{self.number}"
        self.run(f"CREATE USER {user}")
        self.run(f"GRANT SELECT_PRIV ON db.counters TO {user}")
        with Wire(self.server) as wire:
            wire.log_in(user, database="db")
            assert len(wire.query("SELECT * FROM counters")) == 2
        self.run(f"DROP USER {user}")
        self.run(f"SET GLOBAL query_timeout = {900 + self.number}")
        self.run("ADMIN COMPACT TABLE accounts WHERE type = 'base'")

    @action(2)
    def use_http(self):
        body = json.dumps({"stmt": f"SELECT id FROM accounts WHERE client = {self.number}"})
        reply = self.server.request("POST", "/api/query/default_cluster/db", body)
        assert len(reply["data"]["data"]) == len(self.balances), reply

    @action(1)
    def spill(self):
        sql = """SELECT /*+ SET_VAR(exec_mem_limit = '16M') */ count(*) FROM (SELECT DISTINCT
                 number * 7919, 'a' FROM numbers('number' = '400000')) d"""
        assert self.run(sql) == [(400_000,)]

    @action(3)
    def drop_connection(self):
        """In a transaction, within a query, within its result, or within a packet."""
        with Wire(self.server) as wire:
            wire.log_in(database="db")
            wire.query("BEGIN")
            wire.query(f"INSERT INTO events ({EVENT_COLUMNS}) VALUES {self.new_events()[0]}")
            how = self.random.randrange(4)
            if how == 1:
                wire.send(COMMAND.COM_QUERY, ENDLESS_QUERY.encode())
            elif how == 2:
                wire.send(COMMAND.COM_QUERY, f"SELECT * FROM {ENDLESS_NUMBERS}".encode())
                wire.read()
            elif how == 3:
                wire.socket.sendall(b"\xff\0\0\0\3COMMIT")
            reset(wire.socket)

    @action(2)
    def drop_upload(self):
        body = as_csv(self.new_events(200)[1:])
        head = (
            f"PUT /api/db/events/_stream_load HTTP/1.1\r\nHost: {HOST}\r\ncolumn_separator: ,\r\n"
            f"Authorization: Basic {base64.b64encode(b'root:').decode()}\r\n"
            f"Content-Length: {len(body) + 1}\r\n\r\n"
        )
        with socket.create_connection((HOST, self.server.http_port)) as upload:
            upload.sendall(head.encode() + body)

    @action(1)
    def kill_and_reconnect(self):
        former = self.connection
        self.connection = self.server.connect("db")
        self.run(f"KILL {former.thread_id()}")
        with contextlib.suppress(pymysql.MySQLError):
            former.close()
