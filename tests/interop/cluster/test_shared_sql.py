"""The SQL suite on shared storage: on one node, and with each statement on the next."""

import re
from contextlib import ExitStack

import pytest

from tests.support import slt
from tests.test_sql import FILES, FOLDER

FOR_EVERY_SESSION = re.compile(r"\s*(SET|UNSET|USE|SWITCH|PREPARE|DEALLOCATE)\b", re.I)
BEGINS = re.compile(r"\s*(BEGIN|START TRANSACTION)\b", re.I)
ENDS = re.compile(r"\s*(COMMIT|ROLLBACK)\b", re.I)
ABOUT_THE_LAST = re.compile(r"\s*SHOW (WARNINGS|ERRORS)\b", re.I)


def places(records, node_count):
    """For each record, the nodes that are to run it."""
    node = 0
    is_in_transaction = False
    for record in records:
        if not is_in_transaction and not ABOUT_THE_LAST.match(record.sql):
            node = (node + 1) % node_count
        is_in_transaction = bool(
            BEGINS.match(record.sql) or (is_in_transaction and not ENDS.match(record.sql))
        )
        is_for_all = record.kind == "statement" and FOR_EVERY_SESSION.match(record.sql)
        yield range(node_count) if is_for_all else [node]


@pytest.mark.parametrize("node_count", [1, 3])
@pytest.mark.parametrize("file", FILES)
def test_sql(cluster, cluster_database, file, node_count):
    text = slt.substitute((FOLDER / file).read_bytes().decode(), cluster_database)
    records = list(slt.parse(text))
    faults = []
    with ExitStack() as connections:
        scripts = []
        for node in cluster.nodes[:node_count]:
            connection = node.connect(cluster_database, use_unicode=False, conv={})
            scripts.append(
                slt.Script(node, connections.enter_context(connection), cluster_database)
            )
        for record, nodes in zip(records, places(records, node_count), strict=True):
            for node in nodes:
                faults += scripts[node].faults_of(record, f"tests/sql/{file}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
