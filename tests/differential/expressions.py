"""Random expressions, among those that mean the same in Dory and DuckDB and cannot overflow."""

from dataclasses import dataclass, field

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]
PATTERNS = ["a%", "%b%", "%1", "%1%2%", "_", "k_", "%byte_", "%", "a shared%"]
CASTS = {"huge": "CAST('{}' AS LARGEINT)", "real": "CAST({} AS DOUBLE)", "text": "'{}'"}
CASTS |= {"date": "DATE '{}'", "moment": "TIMESTAMP '{}'"}

# For each kind of result: a template, and the kinds of its operands.
OPERATIONS = {
    "integer": [
        ("({} % 7)", "integer"),
        ("(CAST({} % 1000 AS INT) + {} % 1000)", "integer", "integer"),
        ("(CAST({} % 100 AS INT) * ({} % 100))", "integer", "integer"),
        ("({} % 1000 - 5)", "wide"),
        ("year({})", "date"),
        ("minute({})", "moment"),
    ],
    "decimal": [("({} - {})", "decimal", "decimal"), ("({} + {} % 9)", "decimal", "integer")],
    "text": [
        ("substr({}, 2, 14)", "text"),
        ("lower({})", "text"),
        ("replace({}, '1', '')", "text"),
    ],
    "date": [("CAST({} AS DATE)", "moment")],
}


@dataclass(frozen=True)
class Term:
    sql: str
    kind: str
    samples: list = field(default_factory=list, compare=False)
    is_unique: bool = False


def literal(random, term):
    """A value that the term is likely to have, or failing that the term itself."""
    value = random.choice(term.samples) if term.samples else None
    if value is None:
        return str(random.randrange(-1, 9)) if term.kind == "integer" else term.sql
    return CASTS.get(term.kind, "({})").format(value)


def of_kind(random, terms, kind):
    matching = [term for term in terms if term.kind == kind]
    return random.choice(matching) if matching else None


def expression(random, terms):
    term = random.choice(terms)
    draw = random.random()
    if draw < 0.65:
        return term
    other = of_kind(random, terms, term.kind).sql
    if draw < 0.72:
        sql = f"coalesce({term.sql}, {random.choice([other, literal(random, term)])})"
    elif draw < 0.8:
        otherwise = random.choice([other, "NULL", literal(random, term)])
        sql = f"CASE WHEN {predicate(random, terms)} THEN {term.sql} ELSE {otherwise} END"
    elif draw < 0.83:
        sql = f"nullif({term.sql}, {other})"
    elif term.kind in OPERATIONS:
        template, *kinds = random.choice(OPERATIONS[term.kind])
        operands = [of_kind(random, terms, kind) for kind in kinds]
        sql = template.format(*(operand.sql for operand in operands)) if all(operands) else term.sql
    else:
        sql = term.sql
    return Term(sql, term.kind, term.samples)


def predicate(random, terms):
    draw = random.random()
    if draw < 0.2:
        operator = random.choice(["AND", "OR"])
        return f"({predicate(random, terms)} {operator} {predicate(random, terms)})"
    if draw < 0.25:
        return f"(NOT {predicate(random, terms)})"
    term = expression(random, terms)
    negation = random.choice(["", "", "NOT "])
    values = [literal(random, term) for _ in range(3)]
    if draw < 0.35:
        return f"({term.sql} IS {negation}NULL)"
    if draw < 0.45:
        return f"({term.sql} {negation}IN ({', '.join(values + ['NULL'] * (draw < 0.36))}))"
    if draw < 0.53:
        return f"({term.sql} {negation}BETWEEN {values[0]} AND {values[1]})"
    if draw < 0.7 and term.kind == "text":
        return f"({term.sql} {negation}LIKE '{random.choice(PATTERNS)}')"
    other = of_kind(random, terms, term.kind).sql if draw > 0.88 else values[0]
    return f"({term.sql} {random.choice(COMPARISONS)} {other})"


def aggregate(random, terms, allows_distinct=True):
    term = expression(random, terms)
    distinct = "DISTINCT " if allows_distinct and random.random() < 0.2 else ""
    name = random.choice(["count", "count", "min", "max", "sum", "sum"])
    if name == "count":
        argument = random.choice(["*", f"{distinct}{term.sql}"])
        return Term(f"count({argument})", "integer")
    if name == "sum" and term.kind in ("integer", "decimal", "real"):
        return Term(f"sum({distinct}{term.sql})", term.kind, term.samples)
    return Term(f"{name.replace('sum', 'max')}({term.sql})", term.kind, term.samples)
