// The statements and loads that are running.
import { select } from "../base/api.js";
import { h } from "../base/dom.js";
import { count, duration, size } from "../base/format.js";
import { liveTable, twoLines } from "../base/table.js";
import { heading, statementAction, watchPage } from "./watch.js";

const RUNNING = `SELECT * FROM information_schema.processlist
    WHERE Command != 'Sleep' AND Id != connection_id() ORDER BY Time DESC, Id`;

export function runningPage() {
    const update = async () => table.show(await select(RUNNING));
    const table = liveTable({
        label: "Running",
        keyOf: (row) => row.Id,
        whenEmpty: "Nothing is running.",
        columns: [
            { title: "Id", kind: "number", cell: (row) => row.Id },
            { title: "User", cell: (row) => twoLines(row.User, row.Host) },
            { title: "Database", cell: (row) => row.Db },
            { title: "Statement", kind: "wide", cell: (row) => h("pre.statement", row.Info) },
            {
                title: "Time",
                kind: "number",
                cell: (row) => (row.Time === "0" ? "< 1 s" : duration(row.Time * 1000)),
            },
            { title: "Rows read", kind: "number", cell: (row) => count(row.ScanRows) },
            { title: "Memory", kind: "number", cell: (row) => size(row.MemoryBytes) },
            {
                title: "",
                kind: "actions",
                cell: (row) => statementAction("Kill", `KILL QUERY ${row.Id}`, update, "danger"),
            },
        ],
    });
    return watchPage(
        update,
        heading("Running", "Your queries and loads or, with ADMIN_PRIV, everyone's."),
        table.element,
    );
}
