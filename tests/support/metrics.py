"""Reads /metrics with Prometheus's own parser."""

import base64
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from tests.support.process import HOST


def families(server, user="root:"):
    login = "Basic " + base64.b64encode(user.encode()).decode()
    address = f"http://{HOST}:{server.http_port}/metrics"
    request = urllib.request.Request(address, headers={"Authorization": login})
    with urllib.request.urlopen(request) as reply:
        assert reply.headers["Content-Type"] == "text/plain; version=0.0.4"
        return list(text_string_to_metric_families(reply.read().decode()))


def scrape(server, user="root:"):
    """Give each value by its name without `dory_`, or by that and the values of its labels."""
    values = {}
    for family in families(server, user):
        for sample in family.samples:
            name = sample.name.removeprefix("dory_")
            key = (name, *sample.labels.values()) if sample.labels else name
            assert key not in values
            values[key] = sample.value
    return values
