"""BACKUP and RESTORE through MinIO."""

import pymysql
import pytest

from tests.support.server import rows

TOTALS = "SELECT count(*), sum(n), count(DISTINCT s), max(s) FROM db.t"


def test_an_empty_server_is_restored_from_a_bucket(start_server, minio):
    store = minio.create_store("backups")
    where = f"WITH S3 ON LOCATION 's3://{store.bucket}/a b/' PROPERTIES"

    def objects():
        listed = minio.client.list_objects_v2(Bucket=store.bucket, Prefix="a b/segments/")
        return {
            (entry["Key"], entry["LastModified"], entry["Size"]) for entry in listed["Contents"]
        }

    with start_server("--threads", "1").connect("db") as source, start_server().connect() as target:
        with pytest.raises(pymysql.MySQLError, match="SignatureDoesNotMatch"):
            rows(source, f"CREATE REPOSITORY r {where} ({store.properties(secret_key='wrong')})")
        rows(source, f"CREATE REPOSITORY r {where} ({store.properties()})")
        rows(source, "CREATE TABLE t (n BIGINT, s STRING) UNIQUE KEY (n)")
        digests = (
            "INSERT INTO t SELECT number * {}, sha2(number, 256) FROM numbers('number' = '{}')"
        )
        rows(source, digests.format(1, 400_000))
        rows(source, "BACKUP SNAPSHOT first TO r")
        first = objects()
        assert max(size for _, _, size in first) > 8 << 20, "one has several parts"
        rows(source, digests.format(77, 10_000))
        rows(source, "BACKUP SNAPSHOT second TO r")
        assert first < objects()

        rows(target, f"CREATE READ ONLY REPOSITORY kept {where} ({store.properties()})")
        rows(target, "RESTORE SNAPSHOT db.second FROM kept")
        assert rows(target, TOTALS) == rows(source, TOTALS)
        rows(target, "RESTORE SNAPSHOT db.first FROM kept")
        assert rows(target, TOTALS)[0][0] == 400_000
        with pytest.raises(pymysql.MySQLError, match="read only"):
            rows(target, "BACKUP SNAPSHOT db.third TO kept")
        with pytest.raises(pymysql.MySQLError, match="InvalidAccessKeyId"):
            rows(target, "ALTER REPOSITORY kept PROPERTIES ('s3.access_key' = 'nobody')")
        assert len(rows(target, "SHOW SNAPSHOT ON kept")) == 2
