"""One PostgreSQL and one MinIO for the suite, and clusters on them."""

from contextlib import ExitStack, closing

import pytest

from tests.interop.cluster.cluster import Cluster, Services
from tests.support.server import rows


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    with closing(Services(tmp_path_factory.mktemp("minio"))) as services:
        yield services


@pytest.fixture
def start_cluster(services, binary, tmp_path):
    """Starts a cluster of the test's own, with the given flags and an empty database `db`."""
    with ExitStack() as clusters:

        def start(*flags, node_count=3):
            cluster = Cluster(services, binary, tmp_path, *flags)
            clusters.enter_context(closing(cluster))
            for _ in range(node_count):
                cluster.add_node()
            with cluster.nodes[0].connect() as connection:
                rows(connection, "CREATE DATABASE db")
            return cluster

        yield start


@pytest.fixture(scope="session")
def cluster(services, binary, tmp_path_factory):
    """Three nodes, for the tests that leave them running. The first is the leader."""
    with closing(Cluster(services, binary, tmp_path_factory.mktemp("cluster"))) as cluster:
        for _ in range(3):
            cluster.add_node()
        yield cluster


@pytest.fixture
def cluster_database(cluster):
    """The name of a new, empty database there."""
    name = f"test_{next(cluster.services.numbers)}"
    with cluster.nodes[0].connect() as connection:
        rows(connection, f"CREATE DATABASE {name}")
    return name
