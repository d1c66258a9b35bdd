"""Seeded random JSON, arrays and bitmaps against Python's own."""

import json
import operator
import random

from tests.support.server import rows

PIECES = ["", "a", '"', "\\", "\n", "\x01", "é", "🐟", "a piece that is not inline", "[", ","]


def random_json(generator, depth):
    kind = generator.randrange(7 if depth else 5)
    if kind < 5:
        text = "".join(generator.choices(PIECES, k=2))
        return [None, True, generator.randrange(-(10**45), 10**45), generator.random(), text][kind]
    items = [random_json(generator, depth - 1) for _ in range(generator.choice([0, 1, 3, 70]))]
    return items if kind == 5 else {f"{PIECES[n % 9]}{-n}": item for n, item in enumerate(items)}


def test_json_comes_back_as_it_went(connection):
    generator = random.Random(1)
    for _ in range(150):
        document = random_json(generator, 2)
        text = json.dumps(document, indent=generator.choice([None, 1]))
        found = rows(connection, "SELECT CAST(%s AS JSON)", [text])[0][0]
        assert json.dumps(json.loads(found)) == json.dumps(document)


def test_arrays_sort_by_their_elements(connection):
    generator = random.Random(2)
    words = [None, "", "\0", "\0a", "a", "ab", "é"]
    arrays = [generator.choices(words, k=generator.randrange(4)) for _ in range(300)]
    found = rows(
        connection,
        "SELECT to_json(a) FROM (SELECT 1) s LATERAL VIEW "
        "explode(CAST(%s AS ARRAY<ARRAY<STRING>>)) t AS a ORDER BY a DESC",
        [json.dumps(arrays)],
    )
    arrays.sort(key=lambda array: [(word is not None, word) for word in array], reverse=True)
    assert [json.loads(row[0]) for row in found] == arrays


def test_bitmaps_are_sets(connection):
    generator = random.Random(3)
    operations = {
        "or": operator.or_,
        "and": operator.and_,
        "xor": operator.xor,
        "not": operator.sub,
    }
    for _ in range(60):
        sets = [
            {
                generator.choice([0, 0, 1, 2**32 - 1]) * 2**32 + generator.randrange(spread)
                for _ in range(generator.choice([0, 2, 32, 40, 9000]))
            }
            for spread in generator.choices([50, 9000, 2**32], k=2)
        ]
        left, right = (f"bitmap_from_string('{','.join(map(str, each))}')" for each in sets)
        calls = ", ".join(f"bitmap_to_string(bitmap_{name}(a, b))" for name in operations)
        found = rows(connection, f"SELECT {calls} FROM (SELECT {left} AS a, {right} AS b) s")[0]
        expected = [",".join(map(str, sorted(apply(*sets)))) for apply in operations.values()]
        assert list(found) == expected
