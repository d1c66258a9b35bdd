"""Just enough of a MySQL client to send what stock clients will not, byte by byte."""

import hashlib
import socket
import ssl
import struct
from typing import NamedTuple

from pymysql.constants import CLIENT, COMMAND

from tests.support.process import HOST, PATIENCE_S

NATIVE = "mysql_native_password"
SHA2 = "caching_sha2_password"
FLAGS = CLIENT.PROTOCOL_41 | CLIENT.SECURE_CONNECTION | CLIENT.PLUGIN_AUTH | CLIENT.CONNECT_WITH_DB


class Refusal(Exception):
    """Its text is the error's number, its SQLSTATE and its message."""


class Column(NamedTuple):
    names: list[str]  # Database, table alias, table, name and original name.
    collation: int
    width: int
    type: int
    flags: int
    places: int


def counted(data):
    return bytes([len(data)]) + data


def scramble(method, password, challenge):
    if not password:
        return b""
    digest = hashlib.sha1 if method == NATIVE else hashlib.sha256
    once = digest(password.encode()).digest()
    twice = digest(once).digest()
    mask = digest(challenge + twice if method == NATIVE else twice + challenge).digest()
    return bytes(left ^ right for left, right in zip(once, mask, strict=True))


class Wire:
    def __init__(self, server, ca=None):
        self.socket = socket.create_connection((HOST, server.mysql_port), PATIENCE_S)
        greeting = self.read().partition(b"\0")[2]
        self.challenge = greeting[4:12] + greeting[31:43]
        if ca:
            self.write(struct.pack("<I28x", FLAGS | CLIENT.SSL))
            context = ssl.create_default_context(cafile=ca)
            self.socket = context.wrap_socket(self.socket, server_hostname=HOST)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def receive(self, length):
        data = b""
        while len(data) < length:
            if not (more := self.socket.recv(length - len(data))):
                raise EOFError
            data += more
        return data

    def read(self):
        header = self.receive(4)
        self.sequence = header[3] + 1
        message = self.receive(int.from_bytes(header[:3], "little"))
        if message[0] == 0xFF:
            number = int.from_bytes(message[1:3], "little")
            raise Refusal(f"{number} {message[4:9].decode()} {message[9:].decode()}")
        return message

    def write(self, message):
        header = len(message).to_bytes(3, "little") + bytes([self.sequence % 256])
        self.sequence += 1
        self.socket.sendall(header + message)

    def send(self, command, body=b""):
        self.sequence = 0
        self.write(bytes([command]) + body)

    def claim(self, user, password, database, method):
        proof = counted(scramble(method, password, self.challenge))
        return user.encode() + b"\0" + proof + database.encode() + b"\0"

    def log_in(self, user="root", password="", database="", method=NATIVE):
        """Returns the server's first answer."""
        claim = self.claim(user, password, database, method)
        self.write(struct.pack("<I28x", FLAGS) + claim + method.encode() + b"\0")
        return self.read()

    def change_user(self, user, password):
        claim = self.claim(user, password, "", NATIVE)
        self.send(COMMAND.COM_CHANGE_USER, claim + b"\x2d\0" + NATIVE.encode() + b"\0")
        return self.read()

    def read_list(self):
        return list(iter(lambda: None if (item := self.read())[0] == 0xFE else item, None))

    def read_columns(self):
        columns = []
        for message in self.read_list():
            names = []
            for _ in range(6):
                names.append(message[1 : 1 + message[0]].decode())
                message = message[1 + message[0] :]
            columns.append(Column(names[1:], *struct.unpack("<xHIBHBxx", message)))
        return columns

    def read_answer(self):
        """The rows as they were sent, or with no result set its flags and its count of warnings."""
        if (first := self.read())[0] == 0:
            return struct.unpack_from("<HH", first, 3)
        self.columns = self.read_columns()
        return self.read_list()

    def query(self, sql):
        self.send(COMMAND.COM_QUERY, sql.encode())
        return self.read_answer()

    def prepare(self, sql):
        """Returns the statement's id as it is sent."""
        self.send(COMMAND.COM_STMT_PREPARE, sql.encode())
        handle, column_count, parameter_count = struct.unpack_from("<x4sHH", self.read())
        self.parameters = self.read_columns() if parameter_count else []
        self.columns = self.read_columns() if column_count else []
        return handle

    def execute(self, handle, *arguments, cursor=0, with_types=True):
        """Each argument is the code of a type, and its bytes or None."""
        self.send(COMMAND.COM_STMT_EXECUTE, execution(handle, arguments, cursor, with_types))
        return self.read_answer()


def execution(handle, arguments, cursor=0, with_types=True):
    body = handle + struct.pack("<BI", cursor, 1)
    if arguments:
        nulls = sum(1 << index for index, (_, data) in enumerate(arguments) if data is None)
        body += nulls.to_bytes((len(arguments) + 7) // 8, "little") + bytes([with_types])
        body += b"".join(struct.pack("<H", code) for code, _ in arguments if with_types)
    return body + b"".join(data or b"" for _, data in arguments)
