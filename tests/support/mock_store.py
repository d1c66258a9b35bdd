"""Enough of S3 to inject faults into. It checks no signature."""

import hashlib
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.process import HOST
from tests.support.store import Store

PAGE_KEYS = 2


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    key: str
    parameters: dict
    headers: dict
    body: bytes


def tag(body):
    return f'"{hashlib.md5(body).hexdigest()}"'


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parameters = dict(parse_qsl(url.query, keep_blank_values=True))
        key = unquote(url.path).split("/", 2)[2]
        request = Request(self.command, key, parameters, dict(self.headers), body)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.server.spoil(request, reply)
        with suppress(OSError):
            self.send_response(reply.status)
            for name, text in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, str(text))
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class MockStore(ThreadingHTTPServer):
    """`spoil` may change each reply before it is sent, or wait for `closed`."""

    request_queue_size = 128

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.store = Store(f"{HOST}:{self.server_port}", "bucket")
        self.objects = {}
        self.uploads = {}
        self.requests = []
        self.closed = threading.Event()
        self.spoil = lambda request, reply: None
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def answer(self, request):
        if request.method != "GET":
            return self.change(request)
        if "list-type" in request.parameters:
            return self.list_page(request.parameters)
        if request.key not in self.objects:
            return Reply(b"<Error><Code>NoSuchKey</Code></Error>", 404)
        body = self.objects[request.key]
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        headers = {"ETag": tag(body), "Content-Range": f"bytes {first}-{last}/{len(body)}"}
        return Reply(body[first : last + 1], 206, headers)

    def list_page(self, parameters):
        keys = sorted(key for key in self.objects if key.startswith(parameters["prefix"]))
        end = int(parameters.get("continuation-token", 0)) + PAGE_KEYS
        text = f"<IsTruncated>{str(end < len(keys)).lower()}</IsTruncated>"
        text += f"<NextContinuationToken>{end}</NextContinuationToken>"
        for key in keys[end - PAGE_KEYS : end]:
            body = self.objects[key]
            text += f"<Contents><Key>{key}</Key><ETag>{tag(body)}</ETag>"
            text += f"<Size>{len(body)}</Size></Contents>"
        return Reply(f"<ListBucketResult>{text}</ListBucketResult>".encode())

    def change(self, request):
        key, parameters = request.key, request.parameters
        if request.method == "DELETE":
            (self.uploads if parameters else self.objects).pop(key, None)
            return Reply(status=204)
        if "uploads" in parameters:
            self.uploads[key] = {}
            root = b"InitiateMultipartUploadResult"
            return Reply(b"<%s><UploadId>1</UploadId></%s>" % (root, root))
        if "partNumber" in parameters:
            self.uploads[key][parameters["partNumber"]] = request.body
            return Reply(headers={"ETag": tag(request.body)})
        if request.method == "PUT":
            self.objects[key] = request.body
            return Reply(headers={"ETag": tag(request.body)})
        self.objects[key] = b"".join(self.uploads.pop(key).values())
        return Reply(b"  <CompleteMultipartUploadResult/>")
