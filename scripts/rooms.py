"""Check that includes point down the list of rooms."""

import re
from collections.abc import Iterator
from pathlib import Path

# Highest first. Rooms on one line never include each other.
LEVELS = [
    ("cli",),
    ("server",),
    ("engine",),
    ("view", "load"),
    ("exec",),
    ("plan",),
    ("connector",),
    ("table",),
    ("catalog",),
    ("expr",),
    ("function", "sql"),
    ("segment", "format"),
    ("vector",),
    ("kernel",),
    ("types",),
    ("io",),
    ("base",),
]
DEPTH = {room: depth for depth, rooms in enumerate(LEVELS) for room in rooms}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def violations(path: Path) -> Iterator[str]:
    """Yield a message for each fault of a file, given as src/ROOM/...."""
    room = path.parts[1]
    if room not in DEPTH:
        yield f"{path}: '{room}' is not a room listed in scripts/rooms.py"
        return
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if not (match := INCLUDE.match(line)):
            continue
        quote, header = match.groups()
        target = header.split("/")[0]
        if ".." in header or (quote == '"' and target not in DEPTH):
            yield f"{path}:{number}: name {header} by its path from src/"
        elif target != room and DEPTH.get(target, len(LEVELS)) <= DEPTH[room]:
            yield f"{path}:{number}: {room}/ may not include {target}/, which is not below it"
