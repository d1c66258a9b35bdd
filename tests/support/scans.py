"""A client of `_query_plan` and the Thrift scan service, which does as Doris's connectors do."""

import json
import socket
import struct

import pyarrow as pa

from tests.support.process import HOST

BOOLEAN, I16, I32, I64, TEXT, STRUCT, LIST = 2, 6, 8, 10, 11, 12, 15
FIXED = {BOOLEAN: ">?", I16: ">h", I32: ">i", I64: ">q"}
CALL, REPLY, EXCEPTION = 0x80010001, 0x80010002, 0x80010003
CANCELLED, TIMEOUT, NOT_FOUND, INVALID_ARGUMENT, NOT_AUTHORIZED = 1, 8, 31, 33, 38


class ScanError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


def encode(kind, value):
    """A struct maps ids to kinds and values. A list is of 64-bit numbers."""
    if kind == TEXT:
        return struct.pack(">i", len(value)) + value
    if kind == LIST:
        return struct.pack(f">bi{len(value)}q", I64, len(value), *value)
    if kind == STRUCT:
        fields = (struct.pack(">bh", item[0], id) + encode(*item) for id, item in value.items())
        return b"".join(fields) + b"\0"
    return struct.pack(FIXED[kind], value)


def decode(stream, kind):
    if kind in FIXED:
        return struct.unpack(FIXED[kind], stream.read(struct.calcsize(FIXED[kind])))[0]
    if kind == TEXT:
        return stream.read(decode(stream, I32))
    if kind == LIST:
        [element] = stream.read(1)
        return [decode(stream, element) for _ in range(decode(stream, I32))]
    fields = {}
    while kind := stream.read(1)[0]:
        id = decode(stream, I16)
        fields[id] = decode(stream, kind)
    return fields


def call_message(method, parameters, number=1):
    arguments = encode(STRUCT, {1: (STRUCT, parameters)})
    return struct.pack(">I", CALL) + encode(TEXT, method) + encode(I32, number) + arguments


def open_parameters(token, tablets, batch_rows=4064, timeout_s=3600, idle_minutes=0):
    return {
        1: (TEXT, b"default_cluster"),
        4: (LIST, tablets),
        5: (TEXT, token.encode()),
        6: (I32, batch_rows),
        11: (I16, idle_minutes),
        12: (I32, timeout_s),
    }


class Scanner:
    """One connection to the service."""

    def __init__(self, port):
        self.socket = socket.create_connection((HOST, port), timeout=60)
        self.stream = self.socket.makefile("rb")
        self.call_count = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.socket.close()

    def call(self, method, parameters):
        self.call_count += 1
        self.socket.sendall(call_message(method, parameters, self.call_count))
        if not self.stream.peek(1):
            raise ConnectionResetError
        mark, name, number, body = (decode(self.stream, kind) for kind in (I32, TEXT, I32, STRUCT))
        assert (name, number) == (method, self.call_count)
        if mark % 2**32 == EXCEPTION:
            raise ScanError(None, body[1].decode())
        status = body[0][1]
        if status[1] != 0:
            raise ScanError(status[1], status[2][0].decode())
        return body[0]

    def open(self, token, tablets, **options):
        """Give the names of the columns, and the numbers of their types."""
        result = self.call(b"open_scanner", open_parameters(token, tablets, **options))
        self.id, self.offset = result[2], 0
        return [(column[1].decode(), column[2]) for column in result[3]]

    def next(self):
        """An Arrow table, or None at the end."""
        result = self.call(b"get_next", {1: (TEXT, self.id), 2: (I64, self.offset)})
        if result[2]:
            return None
        batch = pa.ipc.open_stream(result[3]).read_all()
        batch.validate(full=True)
        assert batch.num_rows > 0
        self.offset += batch.num_rows
        return batch

    def batches(self):
        while (batch := self.next()) is not None:
            yield batch

    def close(self):
        self.call(b"close_scanner", {1: (TEXT, self.id)})


class Plan:
    def __init__(self, server, database, table, sql, user="root:"):
        path = f"/api/{database}/{table}/_query_plan"
        reply = server.request("POST", path, json.dumps({"sql": sql}), user=user)
        if reply["code"] != 0:
            raise ScanError(None, reply["data"])
        assert reply["data"]["status"] == 200
        self.token = reply["data"]["opaqued_query_plan"]
        self.ports = {
            int(tablet): int(facts["routings"][0].removeprefix(f"{HOST}:"))
            for tablet, facts in reply["data"]["partitions"].items()
        }

    def read(self, tablets, port=None):
        """The rows of those tablets, as tuples."""
        with Scanner(port or self.ports[tablets[0]]) as scanner:
            scanner.open(self.token, tablets)
            batches = list(scanner.batches())
            scanner.close()
        return [row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True)]

    def splits(self):
        return [self.read([tablet]) for tablet in self.ports]

    def rows(self):
        return [row for split in self.splits() for row in split]
