"""Random writes, definitions, compactions, refreshes, restarts and days under materialized views.

No query may tell whether it was rewritten, and a view that has just been refreshed must hold what
its query gives.
"""

import random
import signal
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

import pytest

from tests.support.clocks import MovableClock
from tests.support.server import rows
from tests.support.views import chosen_views, explain, refresh

DAYS = [date.today() + timedelta(offset) for offset in range(-6, 6)]
ITEM_COUNT = 12
STEP_COUNT = 120

TABLES = [
    f"""CREATE TABLE sales (d DATE NOT NULL, shop INT, item INT, units INT, price DECIMAL(9, 2),
                            weight DOUBLE, note VARCHAR(8)) DUPLICATE KEY (d)
        PARTITION BY RANGE (d)
        (FROM ('{DAYS[0]}') TO ('{DAYS[-1] + timedelta(1)}') INTERVAL 1 DAY)""",
    "CREATE TABLE items (item INT, kind VARCHAR(8), size INT) UNIQUE KEY (item)",
    """CREATE TABLE totals (shop INT, item INT, units BIGINT SUM, latest INT REPLACE)
       AGGREGATE KEY (shop, item)""",
    f"""CREATE TABLE stock (shop INT, d DATE, item INT, units INT) UNIQUE KEY (shop, d, item)
        PARTITION BY LIST (shop, d) ({
        ", ".join(
            f"PARTITION s{shop}{index} VALUES IN (({shop}, '{day}'), ({shop}, '{DAYS[index + 6]}'))"
            for shop in range(3)
            for index, day in enumerate(DAYS[:6])
        )
    })""",
]


@dataclass
class View:
    name: str
    clauses: str
    sql: str
    others: list[str] = field(default_factory=list)  # Queries that it can answer too.

    @property
    def is_whole(self):
        return self.clauses != "" and "sync_limit" not in self.clauses


def window(days):
    return f'PROPERTIES ("partition_sync_limit" = "{days}")'


JOINED = "sales s JOIN items i ON s.item = i.item"
VIEWS = [
    View(
        "daily",
        "REFRESH AUTO PARTITION BY (d)",
        "SELECT d, shop, sum(units) AS u, count(*) AS n, max(price) AS p FROM sales GROUP BY 1, 2",
        [
            "SELECT shop, sum(units), max(price) FROM sales GROUP BY shop",
            f"SELECT count(*) FROM sales WHERE d >= '{DAYS[4]}' AND shop <> 1",
        ],
    ),
    View(
        "monthly",
        f"REFRESH AUTO PARTITION BY (m) {window(3)}",
        """SELECT date_trunc(d, 'month') AS m, item, min(units) AS low,
                  bitmap_union(to_bitmap(shop)) AS shops FROM sales GROUP BY 1, 2""",
        ["SELECT item, min(units), count(DISTINCT shop) FROM sales GROUP BY item"],
    ),
    View(
        "kinds",
        "REFRESH INCREMENTAL",
        f"""SELECT kind, shop, count(*) AS n, count(units) AS c, sum(units * price) AS revenue,
                   avg(units) AS mean, min(price) AS low, max(note) AS last, sum(weight) AS w
            FROM {JOINED} GROUP BY 1, 2""",
        [
            f"SELECT kind, sum(units * price), avg(units) FROM {JOINED} GROUP BY kind",
            f"SELECT min(price), sum(weight) FROM {JOINED} WHERE kind IN ('a', 'b')",
        ],
    ),
    View(
        "padded",
        f"REFRESH INCREMENTAL PARTITION BY (date_trunc(d, 'week')) {window(4)}",
        """SELECT d, kind, count(size) AS sized, sum(units) AS u
           FROM sales s LEFT JOIN items i ON s.item = i.item AND size > 1 GROUP BY 1, 2""",
    ),
    View(
        "large",
        "REFRESH INCREMENTAL PARTITION BY (d)",
        "SELECT d, shop, note FROM sales WHERE units > 6",
        ["SELECT note, count(*) FROM sales WHERE units > 6 AND shop = 2 GROUP BY note"],
    ),
    View(
        "paired",
        "REFRESH INCREMENTAL",
        """SELECT t.shop, t.units, kind FROM totals t FULL JOIN items i ON t.item = i.item
           UNION ALL SELECT shop, units, 'stock' FROM stock k
           LEFT ANTI JOIN items i ON k.item = i.item""",
    ),
    View(
        "overall",
        "REFRESH INCREMENTAL ON COMMIT",
        "SELECT count(*) AS n, sum(units) AS u, count(DISTINCT item) AS items FROM stock",
    ),
    View(
        "shelves",
        f"REFRESH AUTO PARTITION BY (d) {window(2)}",
        "SELECT d, sum(units) AS u FROM stock GROUP BY d",
        ["SELECT sum(units) FROM stock"],
    ),
    View(
        "by_note",
        "",
        "SELECT note AS label, sum(price) AS p, max(units) AS most FROM sales GROUP BY note",
        ["SELECT sum(price) FROM sales WHERE note > 'a'"],
    ),
]


def as_text(found):
    return Counter(map(repr, found))


class World:
    def __init__(self, server, seed):
        self.server = server
        self.random = random.Random(seed)
        self.clock = MovableClock(server)
        self.seen = Counter()
        self.dropped = []
        self.restart()
        for table in TABLES:
            self.run(table)
        for _ in range(3):
            self.add_sales(600)
            self.upsert()
        for view in VIEWS:
            self.run(f"CREATE MATERIALIZED VIEW {view.name} {view.clauses} AS {view.sql}")

    def run(self, sql):
        return rows(self.connection, sql)

    def pick(self, *values):
        return self.random.choice(values)

    def number(self, end):
        return "NULL" if self.random.random() < 0.1 else self.random.randrange(end)

    def partitions(self, table):
        return [row[1] for row in self.run(f"SHOW PARTITIONS FROM {table}")]

    def sale(self, day):
        price = self.pick("NULL", self.random.randrange(2000) / 100)
        weight = self.random.randrange(40) / 4  # Sums of these are exact in any order.
        note = self.pick("NULL", "'a'", "'b'", "'c'")
        return f"""('{day}', {self.number(3)}, {self.number(ITEM_COUNT)}, {self.number(9)}, {price},
                    {weight}, {note})"""

    def insert(self, target, values):
        """Rows for a partition that has been dropped are left out."""
        self.run(
            f"""INSERT /*+ SET_VAR(enable_insert_strict = false, insert_max_filter_ratio = 1) */
                INTO {target} VALUES {", ".join(values)}"""
        )

    def add_sales(self, count=5):
        days = DAYS if count > 5 else self.random.sample(DAYS, 2)
        self.insert(
            "sales (d, shop, item, units, price, weight, note)",
            [self.sale(self.pick(*days)) for _ in range(count)],
        )

    def upsert(self):
        def item():
            return self.random.randrange(ITEM_COUNT)

        def shop():
            return self.random.randrange(3)

        kinds = ["'a'", "'b'", "'c'", "NULL"]
        self.insert(
            "items (item, kind, size, __DORIS_DELETE_SIGN__)",
            [
                f"({item()}, {self.pick(*kinds)}, {self.number(4)}, {self.pick(0, 0, 0, 1)})"
                for _ in range(3)
            ],
        )
        self.insert("totals", [f"({shop()}, {item()}, {self.number(9)}, 1)" for _ in range(4)])
        self.insert(
            "stock", [f"({shop()}, '{self.pick(*DAYS)}', {item()}, {shop()})" for _ in range(20)]
        )

    def change(self):
        item, day = self.random.randrange(ITEM_COUNT), self.pick(*DAYS)
        self.run(
            self.pick(
                f"DELETE FROM sales WHERE item = {item} AND d = '{day}'",
                f"UPDATE sales SET units = units + 1, note = 'c' WHERE item = {item} AND shop = 1",
                f"UPDATE items SET kind = 'b' WHERE item = {item}",
                f"DELETE FROM items WHERE item = {item}",
                f"DELETE FROM totals WHERE item = {item}",
                f"DELETE FROM stock WHERE d = '{day}'",
            )
        )

    def change_partitions(self):
        table = self.pick("sales", "stock")
        name = self.pick(*self.partitions(table))
        action = self.pick("truncate", "drop", "overwrite")
        if self.dropped and self.pick(True, False):
            self.run("RECOVER PARTITION {} FROM {}".format(*self.dropped.pop()))
        elif action == "truncate":
            self.run(f"TRUNCATE TABLE {table} PARTITION ({name})")
        elif action == "drop":
            self.run(f"ALTER TABLE {table} DROP PARTITION {name}")
            self.dropped.append((name, table))
        else:
            self.run(
                f"""INSERT OVERWRITE TABLE {table} PARTITION ({name})
                    SELECT * FROM {table} PARTITION ({name}) WHERE units <> 2"""
            )

    def change_schema(self):
        number = self.seen["schema changes"]
        self.seen["schema changes"] += 1
        if self.pick(True, False):
            self.run(f'ALTER TABLE sales ADD COLUMN extra{number} INT DEFAULT "1"')
        elif self.pick(True, False):
            self.run(f"ALTER TABLE sales MODIFY COLUMN note VARCHAR({9 + number})")
        else:
            self.run("ALTER TABLE items DROP COLUMN size")
            self.run(f'ALTER TABLE items ADD COLUMN size INT DEFAULT "{number % 4}"')

    def compact(self):
        self.run(f"ADMIN COMPACT TABLE {self.pick('sales', 'items', 'totals', 'stock')}")

    def pass_a_day(self):
        self.clock.advance(86400)
        assert self.run("SELECT curdate()")[0][0] > date.today()

    def restart(self):
        if self.pick(True, False):
            self.server.stop_cleanly()
        else:
            self.server.stop(signal.SIGKILL)
        self.server.start()
        self.connection = self.server.connect("db")

    def from_tables(self, sql):
        self.run("SET enable_materialized_view_rewrite = false")
        found = self.run(sql)
        self.run("SET enable_materialized_view_rewrite = true")
        return as_text(found)

    def refresh(self):
        for view in self.random.sample([view for view in VIEWS if view.clauses], 4):
            task = refresh(self.connection, "db", view.name, self.pick(*["AUTO"] * 9, "COMPLETE"))
            self.seen["patched"] += task["IvmRebuiltPartitions"] == "0"
            if view.is_whole:
                stored = as_text(self.run(f"SELECT * FROM {view.name}"))
                assert stored == self.from_tables(view.sql), (view.name, task)

    def compare(self, view):
        for sql in [view.sql, *view.others]:
            plan = explain(self.connection, sql)
            assert as_text(self.run(sql)) == self.from_tables(sql), f"{sql}\n{plan}"
            self.seen.update(chosen_views(plan))
            if chosen_views(plan) and "Scan sales" in plan:
                self.seen["merged" if "is_change" in plan or "sign" in plan else "united"] += 1

    def step(self):
        weights = {
            self.add_sales: 6,
            self.upsert: 3,
            self.change: 5,
            self.change_partitions: 2,
            self.change_schema: 1,
            self.compact: 2,
            self.pass_a_day: 0.4,
            self.restart: 0.6,
            self.refresh: 7,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        for view in self.random.sample(VIEWS, 2):
            self.compare(view)


@pytest.mark.parametrize("seed", range(2))
def test_views_never_change_an_answer(start_server, seed):
    world = World(start_server(), seed)
    for _ in range(STEP_COUNT):
        world.step()
    for needed in [*(view.name for view in VIEWS), "patched", "merged", "united"]:
        assert world.seen[needed] > 0, f"{needed} never came up: {world.seen}"
