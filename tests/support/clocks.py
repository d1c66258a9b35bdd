"""Changing the clocks of a server, from its next start on."""

from pathlib import Path


def _fake_time(server, **settings):
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    preload = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    server.environment |= preload | settings


def hasten_clocks(server, factor):
    """Its timeouts pass that many times as soon."""
    _fake_time(server, FAKETIME=f"+0 x{factor}")


class MovableClock:
    """Sets the wall clock ahead. Timeouts are unchanged."""

    def __init__(self, server):
        self._path = server.data.parent / "clock"
        self.ahead_s = 0
        self.advance(0)
        _fake_time(
            server,
            FAKETIME_TIMESTAMP_FILE=str(self._path),
            FAKETIME_NO_CACHE="1",
            FAKETIME_DONT_FAKE_MONOTONIC="1",
        )

    def advance(self, seconds):
        self.ahead_s += seconds
        staged = self._path.with_suffix(".new")
        staged.write_text(f"+{self.ahead_s}\n")
        staged.replace(self._path)
