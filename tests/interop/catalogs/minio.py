"""A real MinIO on loopback, for tests and benchmarks. `install` fetches it."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

import boto3

from tests.support.process import HOST, PATIENCE_S, free_ports
from tests.support.store import ACCESS_KEY, SECRET_KEY, Store

PROGRAM = Path("build/interop/catalogs/bin/minio").absolute()
REGION = "us-east-1"
SETTINGS = {
    "MINIO_ROOT_USER": ACCESS_KEY,
    "MINIO_ROOT_PASSWORD": SECRET_KEY,
    "MINIO_SITE_REGION": REGION,
    "MINIO_DOMAIN": "localhost",  # So BUCKET.localhost names a bucket.
    "MINIO_BROWSER": "off",
    "MINIO_UPDATE": "off",
}
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


class Minio:
    """With `certificate`, the paths of a PEM certificate and its key, it speaks only TLS."""

    def __init__(self, folder: Path, certificate: tuple[str, str] | None = None) -> None:
        [self.port] = free_ports(1)
        self.endpoint = f"{'https' if certificate else 'http'}://{HOST}:{self.port}"
        self.trusted = certificate[0] if certificate else None
        for source, name in zip(certificate or (), ("public.crt", "private.key"), strict=False):
            shutil.copy(source, folder / name)
        self.folder = folder
        self.client = self.connect("s3")
        self.start()

    def start(self) -> None:
        """After `close`, it comes back on the same port with the same objects."""
        log_path = self.folder / "minio.log"
        command = [str(PROGRAM), "server", str(self.folder / "objects")]
        command += ["--certs-dir", str(self.folder), "--address", f"{HOST}:{self.port}"]
        with log_path.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | SETTINGS
            )
        deadline = time.monotonic() + PATIENCE_S
        while not self._is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError(f"MinIO did not start:\n{log_path.read_text()}")
            time.sleep(0.05)

    def _is_ready(self) -> bool:
        try:
            socket.create_connection((HOST, self.port)).close()
            self.client.list_buckets()
        except (OSError, self.client.exceptions.ClientError):
            return False
        return True

    def connect(self, service: str) -> Any:
        return boto3.client(
            service,
            endpoint_url=self.endpoint,
            region_name=REGION,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            verify=self.trusted,
        )

    def create_store(self, bucket: str) -> Store:
        self.client.create_bucket(Bucket=bucket)
        return Store(self.endpoint, bucket)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
