// Asks where an examined file should go, and loads it.
import { select, selectNames } from "../base/api.js";
import { button, choice, field, fill, h, notice } from "../base/dom.js";
import { quoteName, quoteTable } from "../base/sql.js";
import { rejectedRows } from "../watch/rejected.js";
import { load } from "./load.js";
import { existingColumns, newColumns, plainName } from "./mapping.js";

const NEW_TABLE = [null, "New table"];

function failure(error) {
    const { NumberFilteredRows, ErrorURL } = error.reply ?? {};
    const rejected =
        ErrorURL && h("p", "Rejected rows: ", rejectedRows(NumberFilteredRows, ErrorURL));
    return [notice(error), rejected];
}

export function loadForm(source, databases, firstDatabase, onLoaded) {
    const name = h("input", { value: plainName(source.file.name.split(".")[0]), required: true });
    const [tableSlot, mappingSlot, problem] = [h("span"), h("div"), h("div")];
    const nameField = field("Name", name);
    const progress = h("progress", { hidden: true });
    const submit = h("button.primary.push", "Load");
    const stop = button("Stop", null, "danger", { hidden: true });
    let target;

    // A later choice overtakes an earlier one, and nothing can be loaded in between.
    async function choose(database, table) {
        const own = (target = { database, table });
        submit.disabled = true;
        fill(problem);
        try {
            const tables = await selectNames(`SHOW TABLES FROM ${quoteName(database)}`);
            own.table =
                table !== undefined ? table : (tables.find((t) => t === name.value) ?? null);
            const described =
                own.table && (await select(`DESC ${quoteTable(database, own.table)}`));
            if (target === own) {
                showTarget(tables, described);
            }
        } catch (error) {
            fill(problem, notice(error));
        }
    }

    function showTarget(tables, described) {
        const available = described?.map(({ Field, Type }) => ({ name: Field, type: Type }));
        const mapping = available ? existingColumns(source, available) : newColumns(source);
        const onchange = (table) => choose(target.database, table);
        Object.assign(target, { isNew: target.table === null, columns: mapping.columns });
        fill(tableSlot, field("Table", choice([NEW_TABLE, ...tables], target.table, onchange)));
        fill(mappingSlot, mapping.element);
        nameField.hidden = name.disabled = !target.isNew;
        submit.disabled = false;
    }

    function setBusy(isBusy) {
        submit.disabled = isBusy;
        progress.hidden = stop.hidden = !isBusy;
        progress.value = 0;
    }

    async function onsubmit(event) {
        event.preventDefault();
        const controller = new AbortController();
        const chosen = { ...target, table: target.table ?? name.value };
        const onProgress = (share) => {
            progress.value = share;
            // A load that has all its bytes goes on without the page.
            stop.hidden = share === 1;
        };
        stop.onclick = () => controller.abort();
        fill(problem);
        setBusy(true);
        try {
            onLoaded(chosen, await load(source, chosen, { signal: controller.signal, onProgress }));
        } catch (error) {
            fill(problem, failure(error));
        } finally {
            setBusy(false);
        }
    }

    choose(firstDatabase);
    const databaseField = field("Database", choice(databases, firstDatabase, choose));
    const top = h("div.row.controls", databaseField, tableSlot, nameField, submit, progress, stop);
    return h("form.upload", { onsubmit }, top, problem, mappingSlot);
}
