"""A dbt-doris project with a table, a view and an incremental model."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

from tests.interop.clients.samples import COLUMNS, TEXTS
from tests.support.server import rows

PROGRAM = Path("build/venv/dbt/bin/dbt").resolve()


def test_models_are_built_and_built_again(run, login, connection, tmp_path):
    project = shutil.copytree(Path(__file__).parent / "dbt", tmp_path / "project")
    environment = {f"DORY_{name.upper()}": str(value) for name, value in login.items()}

    def dbt(*words, check=True):
        return run(PROGRAM, *words, cwd=project, env=environment, check=check)

    rows(connection, f"INSERT INTO sample VALUES ({', '.join(['%s'] * len(TEXTS))})", TEXTS)
    dbt("build")
    assert rows(connection, "SELECT * FROM copied") == rows(connection, "SELECT * FROM sample")

    added = "(1, 2.5, '2024-03-01'), (2, 4, '2024-03-02')"
    rows(connection, f"INSERT INTO sample (k, money, day) VALUES {added}")
    dbt("build")
    assert rows(connection, "SELECT * FROM totals") == [(3, Decimal("1234567890123463.2891"))]
    assert rows(connection, "SELECT k, money FROM latest ORDER BY k") == [(1, 2.5), (2, 4)]

    dbt("docs", "generate")
    [source] = json.loads((project / "target/catalog.json").read_text())["sources"].values()
    assert list(source["columns"]) == list(COLUMNS)

    failed = dbt("run", "--select", "totals", "--vars", "summed: absent", check=False)
    assert failed.returncode == 1
    assert "1054 (42S22)" in failed.stdout
