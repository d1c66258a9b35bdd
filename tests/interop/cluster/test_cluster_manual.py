"""The manual's examples that start a node."""

from contextlib import closing

import pytest

from tests.interop.cluster.cluster import Cluster
from tests.manual.examples import pages_that_need, run_page


@pytest.mark.parametrize("page", pages_that_need("cluster"), ids=lambda page: page.name)
def test_examples(page, binary, services, tmp_path):
    with closing(Cluster(services, binary, tmp_path)) as cluster:
        substitutes = {
            "postgresql://dory@db.internal/dory": cluster.catalog,
            "s3://warehouse/dory": cluster.storage,
        }
        run_page(page, binary, tmp_path, ["cluster"], substitutes, cluster.environment)
        assert cluster.ask_catalog("SELECT last_node > 0 FROM dory.cluster") == [(True,)]
