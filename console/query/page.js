// The editor, with the schema and the history beside it and the results below.
import { run, selectNames } from "../base/api.js";
import { button, choice, fill, h, tabs } from "../base/dom.js";
import { quoteTable, splitStatements } from "../base/sql.js";
import { resultPanel } from "../result/panel.js";
import { completer } from "./complete.js";
import { createEditor } from "./editor.js";
import { historyList } from "./history.js";
import { schemaTree } from "./schema.js";
import { splitter } from "./splitter.js";

function profileLast(statements) {
    const last = statements.at(-1).replace(/^EXPLAIN\s+(ANALYZE\s+)?/i, "");
    return statements.with(-1, `EXPLAIN ANALYZE ${last}`);
}

function databasePicker(storageKey) {
    const element = h("span.push");
    let current = localStorage.getItem(storageKey) ?? "";
    let names = [];

    function use(name) {
        current = name;
        localStorage.setItem(storageKey, name);
        const options = [...new Set([...names, name])].filter(Boolean);
        fill(element, choice([["", "No database"], ...options], name, use, { ariaLabel: "Use" }));
    }
    async function reload() {
        names = await selectNames("SHOW DATABASES");
        use(names.includes(current) || current.includes(".") ? current : "");
    }
    return { element, use, reload, current: () => current };
}

function sidebar(panes) {
    const show = (name) => Object.keys(panes).forEach((own) => (panes[own].hidden = own !== name));
    const names = Object.keys(panes);
    show(names[0]);
    return h("aside.side", tabs(names, names[0], show), Object.values(panes));
}

export function queryPage(user) {
    const database = databasePicker(`dory.database.${user}`);
    const completion = completer(database.current);
    const editor = createEditor({
        complete: completion.complete,
        run: () => execute(editor.chosenText()),
        profile: () => execute(editor.chosenText(), profileLast),
        recall: (steps) => history.recall(steps),
    });
    const history = historyList(`dory.history.${user}`, editor.setText);
    const schema = schemaTree({ showTable, insert: editor.insert });
    const results = resultPanel();
    let running = null;

    const starters = [
        button("Run", () => execute(editor.chosenText()), "primary", { title: "Ctrl+Enter" }),
        button("Profile", () => execute(editor.chosenText(), profileLast), "plain", {
            title: "Ctrl+Shift+Enter: runs the last statement under EXPLAIN ANALYZE",
        }),
    ];
    const stop = button("Stop", () => running.abort(), "danger", { hidden: true });

    function setRunning(controller) {
        running = controller;
        starters.forEach((starter) => (starter.disabled = running !== null));
        stop.hidden = running === null;
    }

    // The tree shows a failure to list databases.
    function reloadNames() {
        completion.forget();
        schema.reload();
        database.reload().catch(() => {});
    }

    async function execute(script, adapt = (statements) => statements) {
        const written = splitStatements(script);
        if (running !== null || written.length === 0) {
            return;
        }
        const statements = adapt(written);
        history.add(script);
        setRunning(new AbortController());
        results.showWaiting();
        try {
            const options = { database: database.current(), signal: running.signal };
            const reply = await run(statements, options);
            database.use(reply.database);
            results.show(statements, reply);
            if (reply.outcomes.some((outcome) => "affectedRows" in outcome)) {
                reloadNames();
            }
        } catch (error) {
            results.showFailure(error);
        } finally {
            setRunning(null);
        }
    }

    function showTable(databaseName, table) {
        editor.setText(`SELECT * FROM ${quoteTable(databaseName, table)} LIMIT 1000`);
        execute(editor.chosenText());
    }

    editor.setText(history.latest());
    const side = sidebar({ Schema: schema.element, History: history.element });
    const toolbar = h("div.toolbar", starters, stop, database.element);
    const work = h("div.work", toolbar, editor.element);
    work.append(splitter(editor.element, "height", editor.refresh), results.element);
    return {
        element: h("section.query", side, splitter(side, "width", editor.refresh), work),
        enter() {
            editor.refresh();
            reloadNames();
        },
        currentDatabase: database.current,
        showTable,
    };
}
