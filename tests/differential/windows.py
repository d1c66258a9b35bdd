"""Random calls of window functions. Those that tell ties apart are ordered by a unique key too."""

from tests.differential.expressions import Term, aggregate, expression, literal

DISTANCES = [0, 1, 1, 2, 5, 70, 2048, 5000]
SHARES = ["percent_rank", "cume_dist"]


def order_key(random, term):
    direction = random.choice(["ASC", "DESC"])
    return f"{term.sql} {direction} NULLS {random.choice(['FIRST', 'LAST'])}"


def frame(random, unit, has_offsets):
    first, second = random.choice(DISTANCES), random.choice(DISTANCES)
    bounds = ["UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"]
    if has_offsets:
        bounds[1:2] = ["{} PRECEDING", "CURRENT ROW", "{} FOLLOWING"]
    start = random.randrange(len(bounds) - 1)
    end = random.randrange(max(start, 1), len(bounds))
    return f"{unit} BETWEEN {bounds[start].format(first)} AND {bounds[end].format(second)}"


def over_peers(random, terms):
    """A call, its order and its frame, where rows that tie get one result."""
    keys = [expression(random, terms) for _ in range(random.choice([0, 1, 1, 1, 2]))]
    order = [order_key(random, key) for key in keys]
    if random.random() < 0.3:
        shares = [f"CAST(floor({name}() {{}} * 64) AS INT)" for name in SHARES]
        return Term(random.choice(["rank() {}", "dense_rank() {}", *shares]), "integer"), order, ""
    has_frame = keys and random.random() < 0.6
    call = aggregate(random, terms, allows_distinct=not has_frame)
    has_offsets = len(keys) == 1 and keys[0].kind in ("decimal", "real")
    has_offsets |= len(keys) == 1 and keys[0].sql.endswith(".id")
    extent = frame(random, "RANGE", has_offsets) if has_frame else ""
    return Term(f"{call.sql} {{}}", call.kind, call.samples), order, extent


def over_rows(random, terms, unique):
    keys = [expression(random, terms) for _ in range(random.randint(0, 1))]
    order = [order_key(random, key) for key in [*keys, unique]]
    value = expression(random, terms)
    nulls = random.choice(["", " IGNORE NULLS"])
    distance = random.choice(DISTANCES[1:])
    draw = random.random()
    if draw < 0.15:
        name = random.choice(["row_number()", f"ntile({distance})"])
        return Term(f"{name} {{}}", "integer"), order, ""
    if draw < 0.35:
        fallback = random.choice(["", f", {literal(random, value)}", f", {value.sql}"])
        sql = f"{random.choice(['lag', 'lead'])}({value.sql}, {distance}{fallback}{nulls}) {{}}"
        return Term(sql, value.kind, value.samples), order, ""
    if draw < 0.55:
        starts = [f"first_value({value.sql}", f"last_value({value.sql}"]
        sql = f"{random.choice([*starts, f'nth_value({value.sql}, {distance}'])}{nulls})"
    else:
        value = aggregate(random, terms, allows_distinct=False)
        sql = value.sql
    return Term(f"{sql} {{}}", value.kind, value.samples), order, frame(random, "ROWS", True)


def window_call(random, terms):
    unique = next((term for term in terms if term.is_unique), None)
    if unique and random.random() < 0.6:
        call, order, extent = over_rows(random, terms, unique)
    else:
        call, order, extent = over_peers(random, terms)
    partition = [expression(random, terms).sql for _ in range(random.choice([0, 0, 1, 1, 2]))]
    clauses = [f"PARTITION BY {', '.join(partition)}"] if partition else []
    clauses += [f"ORDER BY {', '.join(order)}", extent] if order else []
    return Term(call.sql.replace("{}", f"OVER ({' '.join(clauses)})"), call.kind, call.samples)


def leading_rank(random, terms):
    """What a query would keep the first few rows of each partition by."""
    partition = ", ".join(expression(random, terms).sql for _ in range(random.randint(1, 2)))
    order = ", ".join(order_key(random, term) for term in random.choices(terms, k=2))
    return Term(f"rank() OVER (PARTITION BY {partition} ORDER BY {order})", "integer")
