"""Certificates and password hashes."""

import hashlib
import subprocess

from tests.support.process import HOST


def make_certificate(folder):
    """Returns the paths of a new self-signed certificate and of its key."""
    folder.mkdir(parents=True, exist_ok=True)
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={HOST}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-addext", f"subjectAltName=IP:{HOST}", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return str(certificate), str(key)


def native_hash(password):
    """MySQL's stored form. A user who is made from it needs caching_sha2_password's long way."""
    return "*" + hashlib.sha1(hashlib.sha1(password.encode()).digest()).hexdigest().upper()
