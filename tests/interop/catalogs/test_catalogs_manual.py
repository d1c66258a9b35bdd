"""The manual's examples that need an object store, a metastore, a REST catalog or a database."""

import io
from contextlib import closing
from datetime import date, timedelta

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.interop.catalogs.databases import PASSWORD, MariaDb
from tests.interop.catalogs.iceberg_java import IcebergJava, RestServer
from tests.interop.catalogs.minio import REGION
from tests.manual.examples import pages_that_need, run_page
from tests.support.process import HOST
from tests.support.store import ACCESS_KEY, SECRET_KEY

SALES = "SELECT 1 AS customer, 2.50 AS amount, DATE '2026-01-02' AS day"


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def run_with_store(binary, minio):
    """An example that names no endpoint takes MinIO's from the environment."""
    for bucket in ("trips", "moving", "manual"):
        minio.create_store(bucket)
    trips = io.BytesIO()
    parquet.write_table(pa.table({"city": ["Oslo"]}), trips)
    minio.client.put_object(Bucket="trips", Key="2024/01/a.parquet", Body=trips.getvalue())
    keys = {
        "http://127.0.0.1:9000": minio.endpoint,
        "eu-west-1": REGION,
        'access_key" = "..."': f'access_key" = "{ACCESS_KEY}"',
        'secret_key" = "..."': f'secret_key" = "{SECRET_KEY}"',
    }
    environment = {"AWS_ENDPOINT_URL_S3": minio.endpoint}

    def run(page, folder, service, substitutes=None):
        run_page(page, binary, folder, [service], keys | (substitutes or {}), environment)

    return run


@each_of(pages_that_need("s3"))
def test_examples_of_s3(page, run_with_store, tmp_path):
    run_with_store(page, tmp_path, "s3")


@each_of(pages_that_need("hive"))
def test_examples_of_hive(page, run_with_store, spark, metastore, tmp_path):
    """Other tests have a database `shop` in this metastore, so the examples get another."""
    spark.run(f"""
        CREATE DATABASE IF NOT EXISTS manual LOCATION 's3a://manual/hive';
        CREATE TABLE IF NOT EXISTS manual.sales USING PARQUET PARTITIONED BY (day) AS {SALES}""")
    substitutes = {"thrift://metastore:9083": metastore.uri, "lake.shop.": "lake.manual."}
    run_with_store(page, tmp_path, "hive", substitutes)


@each_of(pages_that_need("iceberg"))
def test_examples_of_iceberg(page, run_with_store, spark, minio, tmp_path):
    settings = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop"}
    for key, setting in (settings | {".warehouse": "s3a://manual/iceberg"}).items():
        spark.session.conf.set(f"spark.sql.catalog.examples{key}", setting)
    spark.run(f"CREATE TABLE IF NOT EXISTS examples.shop.sales USING iceberg AS {SALES}")
    vended = {"s3.endpoint": minio.endpoint, "client.region": REGION}
    vended |= {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY}
    with closing(RestServer(IcebergJava(spark), "examples", vended)) as service:
        substitutes = {
            "https://catalog.example.com": service.uri,
            "2026-01-01 12:00:00": f"{date.today() + timedelta(days=2)} 12:00:00",
        }
        run_with_store(page, tmp_path, "iceberg", substitutes)


@each_of(pages_that_need("mysql"))
def test_examples_of_mysql(page, binary, tmp_path):
    with closing(MariaDb()) as source:
        source.run("CREATE DATABASE shop", f"CREATE TABLE shop.orders AS {SALES}")
        password = PASSWORD.replace("\\", "\\\\")
        substitutes = {"db.internal:3306": f"{HOST}:{source.port}", '"..."': f'"{password}"'}
        run_page(page, binary, tmp_path, ["mysql"], substitutes)
