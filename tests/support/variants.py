"""Settings that must not change any answer."""

from contextlib import contextmanager
from dataclasses import dataclass

from tests.support.server import rows


@dataclass
class Variant:
    variable: str
    value: str
    usual: str = "DEFAULT"

    @contextmanager
    def applied(self, connection):
        rows(connection, f"SET {self.variable} = {self.value}")
        yield
        if connection.open:
            rows(connection, f"SET {self.variable} = {self.usual}")


VARIANTS = {
    "default": Variant("enable_optimizer", "true"),
    "unoptimized": Variant("enable_optimizer", "false"),
    "spill": Variant("force_spill", "true"),
    "tiny_batches": Variant("batch_size", "3"),
    "one_thread": Variant("parallel_pipeline_task_num", "1"),
    # A processor that lacks an instruction set stays on the best that it has.
    "baseline": Variant("instruction_set", "'baseline'", "'auto'"),
    "avx2": Variant("instruction_set", "'avx2'", "'auto'"),
}
