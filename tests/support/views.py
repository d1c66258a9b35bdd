"""Waiting for the refreshes of materialized views."""

import re

from tests.support.server import rows, wait_until

TASK_COLUMNS = ["Status", "ErrorMsg", "RefreshMode", "IvmFallbackReason", "IvmRebuiltPartitions"]


def tasks(connection, database, view):
    """The view's tasks, the oldest first."""
    found = rows(
        connection,
        f"""SELECT {", ".join(TASK_COLUMNS)} FROM tasks("type" = "mv")
            WHERE MvDatabaseName = '{database}' AND MvName = '{view}' ORDER BY TaskId""",
    )
    texts = [[cell.decode() if isinstance(cell, bytes) else cell for cell in row] for row in found]
    return [dict(zip(TASK_COLUMNS, row, strict=True)) for row in texts]


def finished_task(connection, database, view):
    """Wait for the view's newest task to end, and give it."""

    def has_ended():
        return tasks(connection, database, view)[-1]["Status"] not in ("PENDING", "RUNNING")

    wait_until(has_ended, f"the refresh of {view} ends")
    return tasks(connection, database, view)[-1]


def refresh(connection, database, view, method="AUTO"):
    rows(connection, f"REFRESH MATERIALIZED VIEW {view} {method}")
    task = finished_task(connection, database, view)
    assert task["Status"] == "SUCCESS", (view, task)
    return task


def explain(connection, sql):
    return "\n".join(line for (line,) in rows(connection, f"EXPLAIN {sql}"))


def chosen_views(plan):
    return re.findall(r"\.(\w+) chose", plan)
