// Takes a file, and says what became of it.
import { databaseNames } from "../base/api.js";
import { button, emptyNote, fill, h, notice } from "../base/dom.js";
import { counted, duration, size } from "../base/format.js";
import { heading } from "../watch/watch.js";
import { examine } from "./file.js";
import { loadForm } from "./form.js";
import { layoutPanel } from "./layout.js";

export function uploadPage({ currentDatabase, showTable }) {
    const stage = h("div");
    const chooser = h("input", {
        type: "file",
        onchange() {
            take(chooser.files[0]);
            chooser.value = "";
        },
    });
    const caption = h("strong", "Drop a file anywhere, or choose one");
    let latest;

    function showLoaded({ database, table }, reply) {
        const rows = counted(reply.NumberLoadedRows, "row");
        const text = `Loaded ${rows} into ${database}.${table} in ${duration(reply.LoadTimeMs)}.`;
        const show = button("Show the table", () => showTable(database, table), "plain.push");
        fill(stage, h("div.notice.good.row", h("span", { role: "status" }, text), show));
    }

    async function formFor(source) {
        const databases = await databaseNames();
        if (databases.length === 0) {
            throw new Error("There is no database to load into. CREATE DATABASE makes one.");
        }
        const database = databases.find((name) => name === currentDatabase()) ?? databases[0];
        return loadForm(source, databases, database, showLoaded);
    }

    async function contentFor(file, layout) {
        const panel = (source) => layoutPanel(source, layout, (next) => take(file, next));
        try {
            const source = await examine(file, layout);
            return [source.format === "csv" && panel(source), await formFor(source)];
        } catch (error) {
            // A correction that makes the file unreadable can be taken back.
            return [Object.keys(layout).length > 0 && panel({}), notice(error)];
        }
    }

    async function take(file, layout = {}) {
        latest = layout;
        caption.textContent = `${file.name} · ${size(file.size)}`;
        fill(stage, emptyNote("Reading the file…"));
        const content = await contentFor(file, layout);
        if (latest === layout) {
            fill(stage, content);
        }
    }

    const formats = "CSV and its relatives, JSON, Parquet, ORC or Arrow. It may be gzipped.";
    const element = h(
        "section.page",
        heading("Load a file", "Into a new table or one that exists. All rows arrive, or none."),
        h("label.dropzone", chooser, caption, h("span.muted", formats)),
        stage,
    );
    return { element, take };
}
