"""Nodes on a real PostgreSQL and a real MinIO, for tests and benchmarks."""

import itertools
import signal
from contextlib import closing

from tests.interop.catalogs.databases import PostgreSql
from tests.interop.catalogs.minio import REGION, Minio
from tests.support.process import HOST
from tests.support.server import Server
from tests.support.store import ACCESS_KEY, SECRET_KEY

BUCKET = "dory"
OWNER = "dory"
PASSWORD = "open-sesame"


class DurablePostgreSql(PostgreSql):
    """It syncs as one in production would, and its clusters log in as an ordinary role."""

    setup = (f"CREATE USER {OWNER} PASSWORD '{PASSWORD}'",)

    def initialize(self):
        return [word for word in super().initialize() if word not in ("-F", "--ssl=on")]

    def crash(self):
        """As after a power cut, the next start has to recover."""
        self.connection.close()
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


class Services:
    def __init__(self, folder):
        self.minio = Minio(folder)
        self.minio.create_store(BUCKET)
        self.postgres = DurablePostgreSql()
        self.numbers = itertools.count()

    def close(self):
        self.postgres.close()
        self.minio.close()


class Cluster:
    """It has a database and a prefix of its own, and no nodes until they are added."""

    def __init__(self, services, binary, folder, *flags):
        self.services = services
        self.binary = binary
        self.folder = folder
        self.name = f"cluster_{next(services.numbers)}"
        services.postgres.run(f"CREATE DATABASE {self.name} OWNER {OWNER}")
        self.catalog = (
            f"postgresql://{OWNER}:{PASSWORD}@{HOST}:{services.postgres.port}/{self.name}"
        )
        self.storage = f"s3://{BUCKET}/{self.name}"
        self.flags = flags
        self.environment = {
            "AWS_ENDPOINT_URL": services.minio.endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }
        self.nodes = []

    def new_node(self, *flags):
        """One that has yet to be started. The later of two flags wins."""
        shared = ["--catalog", self.catalog, "--storage", self.storage, *self.flags]
        node = Server(self.binary, self.folder / f"node{len(self.nodes)}", [*shared, *flags])
        node.environment = self.environment
        return node

    def add_node(self, *flags):
        node = self.new_node(*flags)
        node.start()
        self.nodes.append(node)
        return node

    def ask_catalog(self, sql):
        with closing(self.services.postgres.connect(self.name)) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def files(self):
        """The ids of the segments in the bucket."""
        pages = self.services.minio.client.get_paginator("list_objects_v2")
        keys = pages.paginate(Bucket=BUCKET, Prefix=f"{self.name}/").search("Contents[].Key")
        names = [key.rpartition("/")[2].partition(".") for key in keys]
        return {int(number, 16) for number, _, kind in names if kind == "segment"}

    def named_files(self):
        return {
            id for (id,) in self.ask_catalog("SELECT id FROM dory.records WHERE kind IN (8, 14)")
        }

    def close(self):
        """A node that was killed on purpose is left so."""
        running = [node for node in self.nodes if node.process.poll() != -signal.SIGKILL]
        for node in running:
            node.process.send_signal(signal.SIGCONT)
            node.stop()
        for node in running:
            node.stop_cleanly()
