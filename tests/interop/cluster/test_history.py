"""Upserts, loads and reads on all nodes, while nodes and servers are killed, paused and restarted.

Each writer numbers its writes, so a read must show at least the last that was acknowledged, or that
an earlier read has shown, and at most the last that was sent.
"""

import http.client
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pymysql

from tests.support.server import rows, wait_until

LEASE_S = 2
BLOCK_ROWS = 5000  # Too many for the catalog, so they go to the bucket.
OUTAGES = (pymysql.MySQLError, OSError, http.client.HTTPException)
# The catalog or the store cannot be reached, the connection was lost, or a write conflict.
EXPECTED_ERRORS = {1429, 2003, 2006, 2013, 1213}


class Progress:
    def __init__(self):
        self.sent = 0
        self.known = 0

    def check(self, least, shown, what):
        assert least <= shown <= self.sent, f"{what}: {shown} is not in {least}..{self.sent}"
        self.known = max(self.known, shown)


class History:
    def __init__(self, cluster):
        self.nodes = cluster.nodes
        self.is_done = threading.Event()
        self.blocks = [Progress(), Progress()]
        self.batches = Progress()
        self.increments = [Progress(), Progress()]
        self.read_count = 0

    def run(self, chance, *statements):
        """Gives the rows of the last, or None if a fault got in the way."""
        try:
            with chance.choice(self.nodes).connect("db") as connection:
                return [rows(connection, sql) for sql in statements][-1]
        except pymysql.MySQLError as error:
            assert error.args[0] in EXPECTED_ERRORS, error
            time.sleep(0.05)
            return None

    def upsert(self, chance, block):
        """Every row of the block gets the next number, together with a row of another table."""
        progress = self.blocks[block]
        progress.sent += 1
        count = BLOCK_ROWS if chance.random() < 0.5 or progress.known == 0 else 1
        keys = f"numbers('number' = '{count}')"
        statements = [f"INSERT INTO cells SELECT {block}, number, {progress.sent} FROM {keys}"]
        statements += [f"INSERT INTO heads VALUES ({block}, {progress.sent})"]
        if self.run(chance, "BEGIN", *statements, "COMMIT") is not None:
            progress.known = progress.sent

    def load(self, chance, _):
        """A batch is sent under one label until some node says that it is in."""
        if self.batches.known == self.batches.sent:
            self.batches.sent += 1
        batch = self.batches.sent
        body = "".join(f"{batch}\t{row}\n" for row in range(BLOCK_ROWS))
        with suppress(*OUTAGES):
            node = chance.choice(self.nodes)
            reply = node.stream_load("db", "ledger", body, {"label": f"batch-{batch}"})
            if reply.get("Status") == "Success" or reply.get("ExistingJobStatus") == "FINISHED":
                self.batches.known = batch
        time.sleep(0.1)

    def increment(self, chance, writer):
        """Both writers change the same row, so a lost update shows."""
        progress = self.increments[writer]
        progress.sent += 1
        progress.known += self.run(chance, "UPDATE counter SET n = n + 1 WHERE k = 0") is not None

    def read_cells(self, chance):
        least = [progress.known for progress in self.blocks]
        found = self.run(chance, "SELECT block, max(n), count(*) FROM cells GROUP BY block")
        heads = self.run(chance, "SELECT * FROM heads")
        if found is None or heads is None:
            return False
        shown = {block: (newest, count) for block, newest, count in found}
        for block, progress in enumerate(self.blocks):
            newest, count = shown.get(block, (0, BLOCK_ROWS))
            progress.check(least[block], newest, f"block {block}")
            assert count == BLOCK_ROWS
            assert dict(heads).get(block, 0) >= newest, "half of a transaction was seen"
        return True

    def read_ledger(self, chance):
        least = self.batches.known
        found = self.run(chance, "SELECT batch, count(*) FROM ledger GROUP BY batch ORDER BY batch")
        if found is not None:
            assert found == [(batch + 1, BLOCK_ROWS) for batch in range(len(found))]
            assert least <= len(found) <= self.batches.sent
        return found is not None

    def read_counter(self, chance):
        least = sum(progress.known for progress in self.increments)
        found = self.run(chance, "SELECT n FROM counter")
        if found is not None:
            [(shown,)] = found
            assert least <= shown <= sum(progress.sent for progress in self.increments)
        return found is not None

    def read(self, chance, _):
        reads = (self.read_cells, self.read_ledger, self.read_counter)
        self.read_count += all([read(chance) for read in reads])  # noqa: C419

    def repeat(self, step, number):
        chance = random.Random(f"{step.__name__}{number}")
        while not self.is_done.wait(0.02):
            step(chance, number)

    def tally(self):
        writers = [*self.blocks, self.batches, *self.increments]
        return [progress.known for progress in writers] + [self.read_count]


def kill_node(node):
    node.stop(signal.SIGKILL)
    time.sleep(0.3)
    node.start()


def pause_node(node, seconds):
    node.process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    node.process.send_signal(signal.SIGCONT)


def interrupt(stop, start):
    stop()
    time.sleep(1)
    start()


def faults(cluster):
    postgres, minio = cluster.services.postgres, cluster.services.minio
    for node in cluster.nodes:
        yield lambda node=node: kill_node(node)
        yield lambda node=node: pause_node(node, LEASE_S * 1.7)
        yield lambda node=node: pause_node(node, LEASE_S * 0.3)
    yield lambda: interrupt(postgres.stop, postgres.start)
    yield lambda: interrupt(postgres.crash, postgres.start)
    yield lambda: interrupt(minio.close, minio.start)
    yield lambda: postgres.run(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{cluster.name}'"
    )


def test_nothing_acknowledged_is_lost_doubled_or_read_stale(start_cluster):
    cluster = start_cluster("--lease-time", str(LEASE_S), "--threads", "1")
    with cluster.nodes[0].connect("db") as connection:
        rows(connection, "CREATE TABLE cells (block INT, k INT, n INT) UNIQUE KEY (block, k)")
        rows(connection, "CREATE TABLE heads (block INT, n INT) UNIQUE KEY (block)")
        rows(connection, "CREATE TABLE ledger (batch INT, k INT)")
        rows(connection, "CREATE TABLE counter (k INT, n INT) UNIQUE KEY (k)")
        rows(connection, "INSERT INTO counter VALUES (0, 0)")
    history = History(cluster)
    roles = [
        (step, n) for step in (history.upsert, history.increment, history.read) for n in (0, 1)
    ]
    schedule = list(faults(cluster))
    random.Random(1).shuffle(schedule)
    with ThreadPoolExecutor(len(roles) + 1) as pool:
        clients = [pool.submit(history.repeat, *role) for role in [*roles, (history.load, 0)]]

        def await_progress():
            before = history.tally()

            def has_all_moved():
                for client in clients:
                    assert not client.done(), client.result()
                return all(
                    now > then + 1 for now, then in zip(history.tally(), before, strict=True)
                )

            wait_until(has_all_moved, "every client has got on")

        try:
            for fault in schedule:
                await_progress()
                fault()
            await_progress()
        finally:
            history.is_done.set()
        for client in clients:
            client.result()

    # A node with no cache shows that every file is in the bucket, and that the others kept up.
    cluster.add_node()
    sums = [f"SELECT count(*), sum(k * {column}) FROM {table}" for table, column in
            (("cells", "n"), ("ledger", "batch"), ("counter", "n"))]  # fmt: skip
    answers = set()
    for node in cluster.nodes:
        with node.connect("db") as connection:
            answers.add(tuple(rows(connection, sql)[0] for sql in sums))
    assert len(answers) == 1
    history.nodes = cluster.nodes[-1:]
    count = history.read_count
    history.read(random.Random(0), 0)
    assert history.read_count == count + 1
    assert cluster.named_files() <= cluster.files()
