// Materialized views, and how fresh they are.
import { databaseNames, select, selectInEach } from "../base/api.js";
import { badge, h, showDialog } from "../base/dom.js";
import { duration } from "../base/format.js";
import { quoteTable, quoteText } from "../base/sql.js";
import { fixedTable, liveTable, twoLines } from "../base/table.js";
import { action, heading, statementAction, watchPage } from "./watch.js";

const TASKS = `SELECT MvId, Status, ErrorMsg, FinishTime, DurationMs FROM tasks('type' = 'mv')
    ORDER BY CAST(TaskId AS BIGINT)`;

const freshness = (isFresh) => (isFresh ? badge("Fresh", "good") : badge("Stale", "warn"));

function standing({ State, SchemaChangeDetail, SyncWithBaseTables, latest }) {
    if (latest?.Status === "PENDING" || latest?.Status === "RUNNING") {
        return badge("Refreshing", "plain");
    }
    if (State === "SCHEMA_CHANGE") {
        return twoLines(badge("Outdated", "bad"), SchemaChangeDetail);
    }
    if (latest?.Status === "FAILED") {
        return twoLines(badge("Refresh failed", "bad"), latest.ErrorMsg);
    }
    return State === "INIT" ? badge("Not built", "plain") : freshness(SyncWithBaseTables === "1");
}

async function showDetails(view) {
    const partitions = await select(`SHOW PARTITIONS FROM ${quoteTable(view.database, view.Name)}`);
    const columns = [
        { title: "Partition", cell: (row) => row.PartitionName },
        { title: "Freshness", cell: (row) => freshness(row.SyncWithBaseTables === "true") },
        { title: "Behind", kind: "wide", cell: (row) => row.UnsyncTables.slice(1, -1) },
    ];
    showDialog(
        `${view.database}.${view.Name}`,
        h("pre.statement", view.QuerySql),
        fixedTable("Partitions", columns, partitions),
    );
}

async function listViews() {
    const views = await selectInEach(
        await databaseNames(),
        (name) => `SELECT * FROM mv_infos('database' = ${quoteText(name)}) ORDER BY Name`,
    );
    const tasks = Map.groupBy(await select(TASKS), (task) => task.MvId);
    return views.map((view) => ({
        ...view,
        latest: tasks.get(view.Id)?.at(-1),
        success: tasks.get(view.Id)?.findLast((task) => task.Status === "SUCCESS"),
    }));
}

export function viewsPage() {
    const update = async () => table.show(await listViews());
    const controls = (view) => [
        action("Details", () => showDetails(view), "quiet"),
        statementAction(
            "Refresh",
            `REFRESH MATERIALIZED VIEW ${quoteTable(view.database, view.Name)} AUTO`,
            update,
        ),
    ];
    const table = liveTable({
        label: "Views",
        keyOf: (view) => `${view.Id} ${view.database} ${view.Name}`,
        whenEmpty: "No views. CREATE MATERIALIZED VIEW makes one.",
        columns: [
            { title: "View", cell: (view) => twoLines(view.Name, view.database) },
            { title: "Freshness", cell: standing },
            { title: "Rule", kind: "wide", cell: (view) => h("span.muted", view.RefreshInfo) },
            { title: "Refreshed", kind: "time", cell: (view) => view.success?.FinishTime },
            {
                title: "Took",
                kind: "number",
                cell: (view) => view.success && duration(view.success.DurationMs),
            },
            { title: "", kind: "actions", cell: controls },
        ],
    });
    return watchPage(
        update,
        heading("Materialized views", "A view is stale if its tables changed after its refresh."),
        table.element,
    );
}
