"""Write the first inputs of each fuzz target: python -m tests.fuzz.seeds BUILD_FOLDER/corpus."""

import bz2
import gzip
import inspect
import json
import struct
import sys
from pathlib import Path

import pyarrow as pa
from pyarrow import orc, parquet
from pyroaring import BitMap

from tests.fuzz import engine_seeds
from tests.support import column_samples as samples
from tests.support import iceberg, mock_fluss, slt
from tests.support.mock_metastore import REPLY, Storage, Table, message

ROW_COUNT = 20
FIELDS = [7, 'a "b"', -1.5e-7, "12.34", "2024-02-29", "2024-02-29 01:02:03.456+01:00"]
RECORD = dict(zip("abcdefgh", [*FIELDS, {"x": [None, "é"]}, [1, 2]], strict=True))
CSV = (
    '7,"a ""b""",-1.5e-7,12.34,2024-02-29,2024-02-29 01:02:03.456Z,{},[1]\r\n1,\\N,,,,,2,"[1,2]"\n'
)


def written(write, table, **options):
    sink = pa.BufferOutputStream()
    write(table, sink, **options)
    return sink.getvalue().to_pybytes()


def one_column_each(columns):
    return [pa.table({name: values}) for name, values in columns.items()]


def arrow_seeds():
    for table in one_column_each(samples.arrow_columns(ROW_COUNT)):
        yield written(samples.write_arrow, table, batch_rows=11)
    table = pa.table(samples.common_columns(ROW_COUNT)).select(["text", "list"])
    for codec in ["lz4", "zstd"]:
        yield written(samples.write_arrow, table, is_file=True, compression=codec)


def orc_seeds():
    for table in one_column_each(samples.common_columns(ROW_COUNT)):
        yield written(orc.write_table, table, file_version="0.11")
        yield written(orc.write_table, table, dictionary_key_size_threshold=1)
    for codec in ["zlib", "snappy", "lz4", "zstd"]:
        yield written(orc.write_table, pa.table({"a": ["abc" * 20] * 9}), compression=codec)


def parquet_seeds():
    plain = {"compression": "none", "store_schema": False}
    for table in one_column_each(samples.common_columns(ROW_COUNT)):
        yield written(parquet.write_table, table, **plain)
        yield written(
            parquet.write_table, table, use_dictionary=False, data_page_version="2.0", **plain
        )
    encodings = {
        "int64": "DELTA_BINARY_PACKED",
        "text": "DELTA_BYTE_ARRAY",
        "bytes": "DELTA_LENGTH_BYTE_ARRAY",
        "double": "BYTE_STREAM_SPLIT",
    }
    table = pa.table(samples.common_columns(ROW_COUNT)).select(list(encodings))
    for codec in ["none", "snappy"]:
        options = plain | {"compression": codec, "column_encoding": encodings}
        yield written(parquet.write_table, table, use_dictionary=False, **options)


def avro_seeds():
    summary = {"null": True, "low": b"a"}
    manifests = [{"path": "/a", "length": 1 << 40, "partitions": [summary, {}]}] * 3
    for codec in iceberg.AVRO_CODECS:
        yield iceberg.avro(iceberg.MANIFEST, manifests, codec)
    node = iceberg.record(
        "node",
        ("next", 1, "node"),
        ("kind", 2, {"type": "enum", "name": "kind", "symbols": ["a", "b"]}),
        ("key", 3, {"type": "fixed", "name": "key", "size": 2}),
        ("sizes", 4, {"type": "map", "values": ["float", "double"]}),
    )
    yield iceberg.avro(node, [{"next": {"kind": "b"}, "key": b"ab", "sizes": {"x": 1.5}}], "null")


def roaring_seeds():
    for positions in [[], [1, 70000], range(10, 290000), range(0, 9000, 2)]:
        yield iceberg.roaring(positions)


def fluss_seeds():
    arrow = ["plain", "zstd", "types_plain", "types_lz4", "types_statistics"]
    formats = [arrow, ["indexed", "types_indexed"], ["compacted", "types_compacted"]]
    for number, tables in enumerate(formats):
        for replies in map(mock_fluss.load_fixture, tables):
            schema = mock_fluss.field(replies["GET_TABLE_SCHEMA 1"], 2)
            log = mock_fluss.field(replies["FETCH_LOG []"], *mock_fluss.FETCHED_RECORDS)
            yield bytes([number]) + schema + b"\0" + log


def csv_seeds():
    yield (CSV * 2).encode()
    yield CSV.replace(",", "||").replace("\n", "|;").encode()


def json_seeds():
    yield f"{json.dumps(RECORD)}\n{json.dumps(RECORD, ensure_ascii=False)}\n".encode()
    yield json.dumps([RECORD, RECORD], indent=1).encode()
    yield json.dumps({"rows": [RECORD]}).encode()


def infer_seeds():
    yield from csv_seeds()
    yield from json_seeds()
    yield b"Title;;\n\nA;B;C\n1.234,5;31.01.24;'x'\n(7,25);Wed, Jan 31st, 2024 5:05 PM;n/a\n"


def hive_seeds():
    columns = "a map<int,struct<`b`:array<decimal(9,2)>,c:char(3)>>; d binary"
    table = Table(columns, Storage("/t", serde={"field.delim": ","}), "k date")
    table.partitions["k=1"] = table.storage
    for result in (["k=1"], table.fields("t"), table.partition_fields(["k=1"])):
        yield message(REPLY, "m", {0: result})
    yield b"map<string,struct<a:array<int>,b:binary,c:timestamp>>\nk\x031\x052\x04YQ==\x02k\n"
    yield b'varchar(3)\n"a""b",\\n\r\n'


def sql_seeds():
    for script in sorted(Path("tests/sql").rglob("*.slt")):
        for record in slt.parse(script.read_text()):
            if record.kind in ("statement", "query"):
                yield record.sql.encode()


def values_seeds():
    text = CSV.encode() * 3
    snappy, lz4 = (pa.compress(text, codec, asbytes=True) for codec in ["snappy", "lz4_raw"])
    yield b"\0" + snappy
    streams = [gzip.compress(text, mtime=0), bz2.compress(text)]
    streams += [pa.compress(text, codec, asbytes=True) for codec in ["lz4", "zstd"]]
    streams += [struct.pack(">II", len(text), len(block)) + block for block in [lz4, snappy]]
    yield from (bytes([1, number]) + stream * 2 for number, stream in enumerate(streams))
    yield b"\2\xd1\xd3\x39\x64" + iceberg.roaring([1, 70000])
    yield b"\2" + struct.pack(">I", 1581511376) + BitMap(range(9, 500)).serialize()
    changes = struct.pack(">qqBBiBBiBB", 0, 1 << 30, 1, 0, 3600, 0, 0, 7200, 1, 0) + b"\0"
    zone = b"TZif2" + bytes(39) + b"TZif2" + bytes(27) + struct.pack(">III", 2, 2, 1) + changes
    for rule in [b"CET-1CEST,M3.5.0,M10.5.0/3", b"<+0330>-3:30<+0430>,J79/24,263/-1"]:
        yield b"\3" + zone + b"\n" + rule + b"\n"
    for value in [*FIELDS, "true", "20240229T010203", "2024-03-10 02:30 Asia/Tokyo", "-inf"]:
        yield b"\4" + str(value).encode()
    yield b"\5" + json.dumps(RECORD).encode()
    yield b"\6" + b"""{"k": {"a": [1.5, null], b: '2024-02-29 01:02:03'}}"""
    yield b"\6" + b"""[["a\\"", b], null, []]"""


SEEDS = {
    name.removesuffix("_seeds"): seeds
    for name, seeds in (globals() | vars(engine_seeds)).items()
    if name.endswith("_seeds") and callable(seeds)
}


def write_seeds(target, binary, corpus):
    seeds = SEEDS[target]
    corpus.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(
        seeds(binary) if inspect.signature(seeds).parameters else seeds()
    ):
        (corpus / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for target in SEEDS:
        write_seeds(target, folder.parent / "dory", folder / target)
