"""Routine Load, against librdkafka's mock cluster."""

import json
import random
import signal
import subprocess
import time
from contextlib import closing

import pymysql
import pytest

from tests.support import mock_kafka
from tests.support.metrics import scrape
from tests.support.mock_kafka import MockKafka
from tests.support.process import HOST
from tests.support.routine_load import await_job, create_job, show_job
from tests.support.server import rows, value

TOPIC = "events"
LENIENT = {"max_error_number": 1000}


@pytest.fixture
def kafka():
    cluster = MockKafka()
    cluster.create_topic(TOPIC, 3)
    yield cluster
    cluster.close()


@pytest.fixture
def connection(server, database, kafka):
    """With the table `t`. Its jobs end before their cluster does."""
    with server.connect(database) as connection:
        rows(connection, "CREATE TABLE t (id INT NOT NULL, note STRING)")
        yield connection
        for job in rows(connection, "SHOW ROUTINE LOAD"):
            rows(connection, f"STOP ROUTINE LOAD FOR {job[1]}")


def numbered(numbers):
    return [f"{number}\tnote {number}" for number in numbers]


def table(connection, name="t"):
    return rows(connection, f"SELECT * FROM {name} ORDER BY 1, 2")


def ids(connection):
    return [row[0] for row in table(connection)]


def bad_rows(url):
    report = subprocess.check_output(["curl", "-sS", "--noproxy", "*", "-u", "root:", url])
    return json.loads(report)["Errors"]


def test_progress_lag_and_an_idle_topic(server, database, connection, kafka):
    kafka.produce(TOPIC, numbered(range(5)), 0)
    kafka.produce(TOPIC, [*numbered(range(5, 7)), None], 2)
    create_job(connection, kafka, TOPIC)
    progress = {"0": "4", "1": "OFFSET_ZERO", "2": "2"}
    job = await_job(connection, Progress=progress, Lag={"0": 0, "1": 0, "2": 0}, runningTxns=[])
    assert table(connection) == [(number, f"note {number}") for number in range(7)]
    assert (job["State"], job["totalRows"], job["receivedBytes"]) == ("RUNNING", 7, 56)
    assert job["DataSourceProperties"]["currentKafkaPartitions"] == "0,1,2"

    # A task's id follows the version of the job's record, which each commit moves on.
    [task] = rows(connection, "SHOW ROUTINE LOAD TASK WHERE JobName = 'job'")
    assert json.loads(task[-1]) == {"0": 5, "1": 0, "2": 3}
    time.sleep(1.2)
    assert rows(connection, "SHOW ROUTINE LOAD TASK WHERE JobName = 'job'") == [task]

    rows(connection, "PAUSE ROUTINE LOAD FOR job")
    kafka.produce(TOPIC, numbered(range(7, 10)), 1)
    await_job(connection, State="PAUSED", Lag={"0": 0, "1": 3, "2": 0}, totalRows=7)
    metrics = scrape(server)
    names = ["lag_messages", "paused", "rows_total", "bytes_total"]
    assert [metrics[f"routine_load_{name}", database, "job"] for name in names] == [3, 1, 7, 56]
    rows(connection, "RESUME ROUTINE LOAD FOR job")
    await_job(connection, State="RUNNING", totalRows=10, PauseTime=None, ReasonOfStateChanged="")
    assert ids(connection) == list(range(10))


def test_where_a_job_starts(connection, kafka):
    for partition in range(3):
        kafka.produce(TOPIC, numbered(range(10 * partition, 10 * partition + 3)), partition)
    offsets = {"kafka_partitions": "2, 0", "kafka_offsets": "1, offset_beginning"}
    create_job(connection, kafka, TOPIC, source=offsets)
    await_job(connection, Progress={"0": "2", "2": "2"}, totalRows=5)
    assert ids(connection) == [0, 1, 2, 21, 22]
    rows(connection, "STOP ROUTINE LOAD FOR job")

    create_job(connection, kafka, TOPIC, source={"property.kafka_default_offsets": "OFFSET_END"})
    await_job(connection, State="RUNNING")
    rows(connection, "PAUSE ROUTINE LOAD FOR job")
    kafka.produce(TOPIC, numbered([13]), 1)
    rows(
        connection,
        "ALTER ROUTINE LOAD FOR job FROM KAFKA ('kafka_partitions' = '0', 'kafka_offsets' = '2')",
    )
    rows(connection, "RESUME ROUTINE LOAD FOR job")
    await_job(connection, totalRows=2)
    assert ids(connection) == [0, 1, 2, 2, 13, 21, 22]


def test_a_csv_message_is_one_row(connection, kafka):
    messages = ["1,two\nlines", '2,"never closed', '3,"a,b"\r\n', b"4,\xff5,x", "6,a\n7,b"]
    messages += ["", "\ufeff8,\x00", 'x,"y"', "9,\\N"]
    kafka.produce(TOPIC, messages, 1)
    head = "job ON t COLUMNS TERMINATED BY ','"
    create_job(connection, kafka, TOPIC, head, LENIENT | {"enclose": '"'})
    job = await_job(connection, totalRows=8, errorRows=4, State="RUNNING")
    assert table(connection) == [(1, "two\nlines"), (3, "a,b"), (8, "\x00"), (9, None)]
    errors = [error for url in job["ErrorLogUrls"].split(", ") for error in bad_rows(url)]
    assert [error.partition(": ")[0] for error in errors] == [
        "Partition 1, offset 1",
        "Partition 1, offset 3",
        "Partition 1, offset 4",
        "Partition 1, offset 7, column [id]",
    ]


def test_a_bad_json_message_is_one_bad_row(connection, kafka):
    objects = [
        '{"id": 1,',
        '"note": "x"}',
        '{\n  "id": 2,\n  "note": "a"\n}\n',
        '{"id": 3, "note": "',
    ]
    kafka.produce(TOPIC, [*objects, b'{"id": 4}\x00', "[]", '{"id": 5}'], 0)
    arrays = ['[{"id": 6}, {"id": 7}]', '[{"id": 8}, {"id"', '[{"id": 9},', '{"id": 10}]', "[]"]
    kafka.produce(TOPIC, [*arrays, '{"id": 11}', '[\n{"id": 12}\n]'], 1)
    properties = LENIENT | {"format": "json"}
    create_job(connection, kafka, TOPIC, "objects ON t", properties, {"kafka_partitions": 0})
    properties["strip_outer_array"] = "true"
    create_job(connection, kafka, TOPIC, "arrays ON t", properties, {"kafka_partitions": 1})
    await_job(connection, "objects", totalRows=7, errorRows=5)
    await_job(connection, "arrays", totalRows=7, errorRows=4)
    assert ids(connection) == [2, 5, 6, 7, 12]


def test_a_bad_escape_in_an_array_costs_only_its_row(connection, kafka):
    broken = r'[{"id": 1}, {"id": 2, "note": "cut \ud83d"}, {"id": 3}]'
    kafka.produce(TOPIC, [broken, '[{"id": 4}]', r'[{"id": 5, "\ud83d": 0}]', '[{"id": 6}]'], 0)
    properties = LENIENT | {"format": "json", "strip_outer_array": "true"}
    create_job(connection, kafka, TOPIC, "arrays ON t", properties)
    await_job(connection, "arrays", totalRows=6, errorRows=2)
    assert ids(connection) == [1, 3, 4, 6]


def test_clauses_and_show_create(connection, kafka):
    rows(
        connection,
        """CREATE TABLE u (id INT, cents INT) UNIQUE KEY (id)
        PROPERTIES ("function_column.sequence_type" = "INT")""",
    )
    head = r"""job ON u WITH MERGE COLUMNS TERMINATED BY "\x01",
        COLUMNS (id, cents, op, stamp, cents = cents * 100), PRECEDING FILTER cents < 50,
        WHERE cents <> 700, DELETE ON op = 'D', ORDER BY stamp"""
    changes = ["1 1 U 5", "1 2 U 4", "2 3 U 1", "2 3 D 2", "3 60 U 1", "4 7 U 1", "5 8 U 1"]
    kafka.produce(TOPIC, [change.replace(" ", "\x01") for change in changes])
    create_job(connection, kafka, TOPIC, head)
    await_job(connection, totalRows=7, unselectedRows=2, loadedRows=5)
    assert table(connection, "u") == [(1, 100), (5, 800)]

    [(_, _, definition)] = rows(connection, "SHOW CREATE ROUTINE LOAD FOR job")
    assert '"kafka_partitions" = "0,1,2", "kafka_offsets" = "7,0,0"' in definition
    rows(connection, "STOP ROUTINE LOAD FOR job")
    rows(connection, definition)
    kafka.produce(TOPIC, ["5\x018\x01D\x012"])
    await_job(connection, totalRows=1)
    assert table(connection, "u") == [(1, 100)]


def test_the_last_message_of_a_key_wins_across_chunks(connection, kafka):
    rows(connection, "CREATE TABLE u (id INT, version INT, padding STRING) UNIQUE KEY (id)")
    kafka.produce(TOPIC, [f"{number % 7}\t{number}\t{'x' * 1000}" for number in range(3500)])
    create_job(connection, kafka, TOPIC, "job ON u")
    await_job(connection, totalRows=3500)
    assert rows(connection, "SELECT count(*), min(version) FROM u") == [(7, 3493)]


def test_partial_updates_and_rows_outside_the_named_partitions(connection, kafka):
    rows(
        connection,
        """CREATE TABLE u (id INT, kept STRING, score INT) UNIQUE KEY (id) PARTITION BY RANGE (id)
        (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20))""",
    )
    rows(connection, "INSERT INTO u VALUES (1, 'a', 0), (11, 'b', 0)")
    kafka.produce(TOPIC, ["1\t5", "11\t6", "2\t7"], 2)
    head = "job ON u COLUMNS (id, score), PARTITION (low)"
    create_job(connection, kafka, TOPIC, head, LENIENT | {"partial_columns": "true"})
    job = await_job(connection, totalRows=3, errorRows=1)
    assert job["OtherMsg"].startswith("Partition 2, offset 1: There is no partition")
    assert table(connection, "u") == [(1, "a", 5), (2, None, 7), (11, "b", 0)]


def test_a_batch_that_a_schema_change_overtakes_is_read_again(connection, kafka):
    create_job(connection, kafka, TOPIC, "job ON t COLUMNS (id, note)")
    count = 0
    for change in ["ADD COLUMN extra INT", "MODIFY COLUMN extra STRING", "DROP COLUMN extra"] * 2:
        # Messages that keep coming hold a batch open.
        while not show_job(connection)["runningTxns"]:
            kafka.produce(TOPIC, numbered([count]))
            count += 1
        rows(connection, f"ALTER TABLE t {change}")
        await_job(connection, totalRows=count)
    assert ids(connection) == list(range(count))


def test_the_error_window(connection, kafka):
    create_job(connection, kafka, TOPIC, properties={"max_error_number": 1})
    kafka.produce(TOPIC, ["1\ta", "bad"])
    await_job(connection, totalRows=2, State="RUNNING")
    kafka.produce(TOPIC, ["2\tb", "worse\tc"])
    job = await_job(connection, State="PAUSED")
    assert "max_error_number" in job["ReasonOfStateChanged"]
    assert "Partition 0, offset 3, column [id]: 'worse'" in job["ReasonOfStateChanged"]
    assert (ids(connection), job["Progress"]["0"], job["errorRowsAfterResumed"]) == ([1, 2], "3", 2)

    limits = "'max_error_number' = '9', 'max_filter_ratio' = '0.4'"
    rows(connection, f"ALTER ROUTINE LOAD FOR job PROPERTIES ({limits})")
    rows(connection, "RESUME ALL ROUTINE LOAD")
    kafka.produce(TOPIC, ["3\tc", "4\td", "bad"])
    await_job(connection, totalRows=7, State="RUNNING", errorRowsAfterResumed=1)
    kafka.produce(TOPIC, ["bad"])
    await_job(connection, State="PAUSED", errorRows=4)


def test_messages_that_name_their_tables(connection, kafka):
    rows(connection, "CREATE TABLE other (name STRING)")
    rows(connection, "CREATE VIEW seen AS SELECT 1")
    messages = ["t|1\ta|b", "other|x", "no table", "missing|1", "t|2\tc", "seen|1", "t|bad"]
    kafka.produce(TOPIC, messages + [f"other|{'y' * 1000}"] * 1500)
    create_job(connection, kafka, TOPIC, "job", LENIENT)
    await_job(connection, totalRows=1507, errorRows=4, IsMultiTable="true", TableName="")
    assert table(connection) == [(1, "a|b"), (2, "c")]
    assert value(connection, "SELECT count(*) FROM other") == 1501


def test_a_job_follows_its_table_until_it_is_dropped(connection, kafka):
    create_job(connection, kafka, TOPIC, properties={"format": "json"})
    kafka.produce(TOPIC, ['{"id": 1, "extra": 1}'])
    await_job(connection, totalRows=1)
    rows(connection, "ALTER TABLE t ADD COLUMN extra INT")
    rows(connection, "ALTER TABLE t RENAME renamed")
    kafka.produce(TOPIC, ['{"id": 2, "extra": 2}'])
    await_job(connection, totalRows=2, TableName="renamed")
    assert table(connection, "renamed") == [(1, None, None), (2, None, 2)]
    rows(connection, "DROP TABLE renamed")
    job = show_job(connection)
    assert (job["State"], job["ReasonOfStateChanged"]) == ("CANCELLED", "The table was dropped")


def test_a_failed_lookup_by_time_is_tried_again(connection, kafka):
    # Each attempt asks for the ends, which it gets, and then for the times.
    answers = [mock_kafka.NO_ERROR, mock_kafka.UNKNOWN_SERVER_ERROR]
    kafka.fail_requests(mock_kafka.LIST_OFFSETS, answers * 1000)
    source = {"property.kafka_default_offsets": "2022-04-19 13:20:00"}
    create_job(connection, kafka, TOPIC, source=source)
    job = await_job(connection, OtherMsg=lambda text: "Cannot look up the offsets" in text)
    assert job["DataSourceProperties"]["currentKafkaPartitions"] == "0,1,2"
    assert (job["State"] != "RUNNING", job["Progress"]) == (True, {})
    kafka.fail_requests(mock_kafka.LIST_OFFSETS, [])
    await_job(connection, State="RUNNING", OtherMsg="")
    for partition in range(3):
        kafka.produce(TOPIC, numbered([partition]), partition)
    await_job(connection, Progress={"0": "0", "1": "0", "2": "0"}, totalRows=3)


def test_a_job_resumes_itself_after_a_failure(server, connection, kafka):
    kafka.produce(TOPIC, numbered(range(3)))
    kafka.fail_requests(mock_kafka.FETCH, [mock_kafka.TOPIC_AUTHORIZATION_FAILED])
    create_job(connection, kafka, TOPIC, "denied ON t", source={"kafka_partitions": 0})
    await_job(connection, "denied", totalRows=3, State="RUNNING")
    assert "[denied] is paused: Cannot read partition 0" in server.log()

    kafka.set_up(False)
    await_job(connection, "denied", OtherMsg=lambda text: "Cannot list the partitions" in text)
    kafka.set_up(True)
    kafka.produce(TOPIC, numbered([3]))
    await_job(connection, "denied", totalRows=4, State="RUNNING")
    assert ids(connection) == [0, 1, 2, 3]


def test_other_partitions_go_on_while_a_leader_is_down(connection):
    with closing(MockKafka(broker_count=2)) as cluster:
        cluster.create_topic(TOPIC, 2)
        for partition in range(2):
            cluster.set_leader(TOPIC, partition, partition + 1)
            cluster.produce(TOPIC, numbered([partition]), partition)
        create_job(connection, cluster, TOPIC)
        await_job(connection, totalRows=2)
        cluster.set_up(False, broker=2)
        await_job(connection, OtherMsg=bool)
        cluster.produce(TOPIC, numbered([2]), 0)
        await_job(connection, totalRows=3, State="RUNNING")
        cluster.set_leader(TOPIC, 1, 1)
        cluster.produce(TOPIC, numbered([3]), 1)
        await_job(connection, totalRows=4)
        rows(connection, "STOP ROUTINE LOAD FOR job")
    assert ids(connection) == [0, 1, 2, 3]


def test_an_offset_out_of_range_waits_for_a_person(connection, kafka):
    kafka.produce(TOPIC, numbered(range(3)))
    create_job(connection, kafka, TOPIC, source={"kafka_partitions": 0, "kafka_offsets": 50})
    job = await_job(connection, State="PAUSED")
    assert "out of range" in job["ReasonOfStateChanged"]
    with pytest.raises(pymysql.Error, match="already PAUSED"):
        rows(connection, "PAUSE ROUTINE LOAD FOR job")


def test_no_batch_commits_after_a_pause(connection, kafka):
    create_job(connection, kafka, TOPIC)
    for turn in range(8):
        await_job(connection, State="RUNNING")
        kafka.produce(TOPIC, numbered(range(100 * turn, 100 * turn + 100)), turn % 3)
        time.sleep(0.015 * turn)
        rows(connection, "PAUSE ROUTINE LOAD FOR job")
        paused = show_job(connection)
        time.sleep(0.03)
        assert show_job(connection)["State"] == "PAUSED"
        assert value(connection, "SELECT count(*) FROM t") == paused["totalRows"]
        rows(connection, "RESUME ROUTINE LOAD FOR job")
    await_job(connection, totalRows=800)
    assert ids(connection) == list(range(800))


def test_each_row_once_through_kills(kafka, start_server):
    server = start_server()
    with server.connect("db") as connection:
        rows(connection, "CREATE TABLE t (id INT NOT NULL, note STRING)")
        create_job(connection, kafka, TOPIC)
        create_job(connection, kafka, TOPIC, "idle ON t WHERE id < 0")
        rows(connection, "PAUSE ROUTINE LOAD FOR idle")
    chance = random.Random(1)
    count = 0
    for how in [signal.SIGKILL] * 5 + [signal.SIGTERM]:
        with server.connect("db") as connection:
            before = value(connection, "SELECT count(*) FROM t")
            while value(connection, "SELECT count(*) FROM t") == before:
                kafka.produce(TOPIC, numbered(range(count, count + 50)), chance.randrange(3))
                count += 50
                time.sleep(chance.uniform(0, 0.04))
        kafka.produce(TOPIC, numbered([count]))
        count += 1
        time.sleep(chance.uniform(0.015, 0.025))
        assert server.stop(how) in (0, -signal.SIGKILL)
        server.start()
    with server.connect("db") as connection:
        await_job(connection, totalRows=count)
        assert ids(connection) == list(range(count))
        assert show_job(connection, "idle")["State"] == "PAUSED"


def test_privileges_and_secrets(kafka, start_server):
    server = start_server()
    secret = {"property.sasl.password": "hunter2", "property.sasl.oauthbearer.config": "hunter3"}
    with server.connect("db") as root:
        rows(root, "SET GLOBAL verbose_log = 'engine=events,load=steps'")
        for name in ("t", "other"):
            rows(root, f"CREATE TABLE {name} (id INT)")
        rows(root, "CREATE USER loader")
        rows(root, "GRANT LOAD_PRIV ON db.t TO loader")
        create_job(root, kafka, TOPIC, source=dict(reversed(secret.items())))
        create_job(root, kafka, TOPIC, "hidden ON other")
        shown = rows(root, "SHOW ROUTINE LOAD") + rows(root, "SHOW CREATE ROUTINE LOAD FOR job")
        assert show_job(root)["CustomProperties"]["sasl.password"] == "******"
        with pytest.raises(pymysql.Error) as error:
            rows(root, "CREATE ROUTINE LOAD j FROM KAFKA ('property.ssl.key.pem' 'hunter4')")
        assert "'***'" in server.log()
        assert "hunter" not in f"{shown} {error.value} {server.log()}"

    with pymysql.connect(host=HOST, port=server.mysql_port, user="loader", database="db") as loader:
        assert [job[1] for job in rows(loader, "SHOW ROUTINE LOAD")] == ["job"]
        rows(loader, "PAUSE ALL ROUTINE LOAD")
        rows(loader, "ALTER ROUTINE LOAD FOR job PROPERTIES ('max_error_number' = '1')")
        create_job(loader, kafka, TOPIC, "own ON t")
        for refused in [
            lambda: rows(loader, "STOP ROUTINE LOAD FOR hidden"),
            lambda: rows(loader, "SHOW CREATE ROUTINE LOAD FOR hidden"),
            lambda: rows(loader, "ALTER ROUTINE LOAD FOR job FROM KAFKA ('kafka_topic' = 'x')"),
            lambda: create_job(loader, kafka, TOPIC, "more ON other"),
            lambda: create_job(loader, kafka, TOPIC, "more"),
            lambda: create_job(
                loader, kafka, TOPIC, "more ON t", {}, {"property.ssl.ca.location": "x"}
            ),
        ]:
            with pytest.raises(pymysql.Error, match="Access denied"):
                refused()
    with server.connect("db") as root:
        assert show_job(root, "hidden")["State"] != "PAUSED"
