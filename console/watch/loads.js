// Routine Load jobs, and the latest Stream Loads.
import { databaseNames, selectInEach } from "../base/api.js";
import { badge, h } from "../base/dom.js";
import { count, size } from "../base/format.js";
import { quoteName, quoteTable } from "../base/sql.js";
import { liveTable, twoLines } from "../base/table.js";
import { rejectedRows } from "./rejected.js";
import { heading, statementAction, watchPage } from "./watch.js";

const JOB_STATES = {
    RUNNING: { label: "Running", tone: "good", verb: "Pause" },
    NEED_SCHEDULE: { label: "Starting", tone: "plain", verb: "Pause" },
    PAUSED: { label: "Paused", tone: "warn", verb: "Resume" },
    STOPPED: { label: "Stopped", tone: "plain" },
    CANCELLED: { label: "Cancelled", tone: "bad" },
};

// A partition whose end is not known yet has a negative lag.
function lag(job) {
    const known = Object.entries(JSON.parse(job.Lag)).filter(([, behind]) => behind >= 0);
    const title = known.map(([partition, behind]) => `Partition ${partition}: ${count(behind)}`);
    const total = known.reduce((sum, [, behind]) => sum + behind, 0);
    return known.length > 0 ? h("span", { title: title.join("\n") }, count(total)) : "–";
}

function jobTable(update) {
    const state = (job) => JOB_STATES[job.State];
    const figures = (job) => JSON.parse(job.Statistic);
    const control = (job) => {
        const { verb } = state(job);
        const name = quoteTable(job.database, job.Name);
        return verb && statementAction(verb, `${verb} ROUTINE LOAD FOR ${name}`, update);
    };
    return liveTable({
        label: "Routine Load",
        keyOf: (job) => job.Id,
        whenEmpty: "No jobs. CREATE ROUTINE LOAD starts one that reads from Kafka.",
        columns: [
            {
                title: "Job",
                cell: (job) => twoLines(job.Name, `${job.database}.${job.TableName || "*"}`),
            },
            { title: "Topic", cell: (job) => JSON.parse(job.DataSourceProperties).topic },
            {
                title: "State",
                kind: "wide",
                cell: (job) =>
                    twoLines(
                        badge(state(job).label, state(job).tone),
                        job.ReasonOfStateChanged || job.OtherMsg,
                    ),
            },
            { title: "Lag", kind: "number", cell: lag },
            { title: "Loaded", kind: "number", cell: (job) => count(figures(job).loadedRows) },
            {
                title: "Rejected",
                kind: "number",
                cell: (job) => rejectedRows(figures(job).errorRows, job.ErrorLogUrls),
            },
            { title: "", kind: "actions", cell: control },
        ],
    });
}

function streamLoadTable() {
    const outcome = ({ Status, Message }) =>
        Status === "Success" ? badge("Loaded", "good") : twoLines(badge("Failed", "bad"), Message);
    return liveTable({
        label: "Stream Load",
        keyOf: (load) => JSON.stringify(load),
        whenEmpty: "No loads since the server started.",
        columns: [
            { title: "Finished", kind: "time", cell: (load) => load.FinishTime },
            {
                title: "Table",
                cell: (load) => twoLines(`${load.database}.${load.Table}`, load.Label),
            },
            { title: "Outcome", kind: "wide", cell: outcome },
            { title: "Size", kind: "number", cell: (load) => size(load.LoadBytes) },
            { title: "Loaded", kind: "number", cell: (load) => count(load.LoadedRows) },
            {
                title: "Rejected",
                kind: "number",
                cell: (load) => rejectedRows(load.FilteredRows, load.Url),
            },
        ],
    });
}

export function loadsPage() {
    const jobs = jobTable(update);
    const loads = streamLoadTable();

    async function update() {
        const databases = await databaseNames();
        const list = (what) => selectInEach(databases, (name) => `${what} FROM ${quoteName(name)}`);
        jobs.show(await list("SHOW ALL ROUTINE LOAD"));
        const newestFirst = (await list("SHOW STREAM LOAD")).reverse();
        loads.show(newestFirst.sort((a, b) => b.FinishTime.localeCompare(a.FinishTime)));
    }
    return watchPage(
        update,
        heading("Routine Load", "Lag is the number of messages that a job has yet to load."),
        jobs.element,
        heading("Stream Load", "The latest loads over HTTP."),
        loads.element,
    );
}
