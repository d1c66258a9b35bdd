"""The table that every client writes and reads, and who they log in as."""

USER = "analyst"
HASHED_USER = "imported"  # Known only by its native hash.
PASSWORD = "tr0ub4dor & é"

# For each column, its type and how its value reads as text.
COLUMNS = {
    "k": ("INT NOT NULL", "1"),
    "flag": ("BOOLEAN", "1"),
    "tiny": ("TINYINT", "-128"),
    "small": ("SMALLINT", "32767"),
    "big": ("BIGINT", "-9223372036854775808"),
    "huge": ("LARGEINT", "170141183460469231731687303715884105727"),
    "single": ("FLOAT", "1.5"),
    "wide": ("DOUBLE", "0.1"),
    "money": ("DECIMAL(20, 4)", "1234567890123456.7891"),
    "day": ("DATE", "2024-02-29"),
    "moment": ("DATETIME(6)", "2024-02-29 23:59:58.123456"),
    "code": ("CHAR(3)", "abc"),
    "label": ("VARCHAR(20)", "naïve 🐟"),
    "note": ("STRING", 'it\'s "quoted"'),
    "tags": ("ARRAY<INT>", "[1, null, 3]"),
    "pairs": ("MAP<STRING, INT>", '{"a":1}'),
    "place": ("STRUCT<x: INT, y: STRING>", '{"x":1, "y":"b"}'),
    "doc": ("JSON", '{"a":[1,true]}'),
}
TEXTS = [text for _, text in COLUMNS.values()]
CREATE_TABLE = (
    f"CREATE TABLE sample ({', '.join(f'{name} {kind}' for name, (kind, _) in COLUMNS.items())}) "
    "DUPLICATE KEY (k) DISTRIBUTED BY HASH (k) BUCKETS 1"
)
