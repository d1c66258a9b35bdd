"""The manual's examples that read Kafka."""

import json
from pathlib import Path

import pytest

from tests.interop.kafka.broker import SASL_PASSWORD
from tests.manual.examples import pages_that_need, run_page
from tests.support.server import value, wait_until

MESSAGE_COUNT = 50
# Two jobs read all of `clicks`, and one reads the two partitions of `orders` from 42 and from 17.
EXPECTED = {
    "routine-load": ("events", 2 * MESSAGE_COUNT),
    "moving-from-doris": ("orders", 2 * MESSAGE_COUNT - 42 - 17),
}


@pytest.fixture(scope="module")
def substitutes(broker, certificate):
    for topic, partition_count in [("clicks", 1), ("orders", 2)]:
        broker.create_topic(topic, partition_count)
        for partition in range(partition_count):
            numbers = range(partition * MESSAGE_COUNT, (partition + 1) * MESSAGE_COUNT)
            broker.produce(topic, [json.dumps({"id": number}) for number in numbers], partition)
    return {
        "kafka:9092": broker.address,
        "kafka:9093": broker.addresses["SASL_SSL"],
        'password" = "..."': f'password" = "{SASL_PASSWORD}"',
        "-----BEGIN CERTIFICATE-----...": Path(certificate[0]).read_text(),
    }


@pytest.mark.parametrize("page", pages_that_need("kafka"), ids=lambda page: page.name)
def test_examples(page, binary, substitutes, tmp_path):
    table, count = EXPECTED[page.stem]

    def await_rows(server):
        with server.connect("shop") as connection:
            sql = f"SELECT count(*) FROM {table}"
            wait_until(lambda: value(connection, sql) == count, "the messages are loaded")

    run_page(page, binary, tmp_path, ["kafka"], substitutes, then=await_rows)
