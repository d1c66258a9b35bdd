// Catalogs, databases, tables and columns. A branch asks for its children when it is opened.
import { select, selectNames } from "../base/api.js";
import { button, fill, h, notice } from "../base/dom.js";
import { quoteDatabase, quoteName, quoteTable } from "../base/sql.js";
import { typedName } from "./complete.js";

export function schemaTree({ showTable, insert }) {
    const root = h("div.tree");
    const filter = h("input", { type: "search", placeholder: "Filter tables", oninput: narrow });
    const opened = new Set();

    function narrow() {
        for (const table of root.querySelectorAll("details.table")) {
            const name = table.querySelector(".name").textContent;
            table.hidden = !name.toLowerCase().includes(filter.value.toLowerCase());
        }
    }

    // Resolves once all that was open before has come, so a reload does not flicker.
    async function grow(holder, listChildren) {
        try {
            const children = await Promise.all(await listChildren());
            fill(holder, children.length > 0 ? children : h("div.leaf.muted", "Empty"));
            narrow();
        } catch (error) {
            fill(holder, notice(error));
        }
    }

    async function branch(kind, key, label, listChildren) {
        const holder = h("div.children");
        const details = h(
            `details.${kind}`,
            { open: opened.has(key) },
            h("summary", label),
            holder,
        );
        if (details.open) {
            await grow(holder, listChildren);
        }
        details.ontoggle = () => {
            if (!details.open) {
                opened.delete(key);
            } else if (!opened.has(key)) {
                opened.add(key);
                grow(holder, listChildren);
            }
        };
        return details;
    }

    const name = (text) => h("span.name", { title: text }, text);

    function column({ Field, Type }) {
        const label = [name(Field), h("span.type", { title: Type }, Type)];
        return button(label, () => insert(typedName(Field)), "leaf");
    }

    function tableBranch(database, [tableName, type]) {
        const path = quoteTable(database, tableName);
        const label = [
            name(tableName),
            type === "VIEW" && h("span.type", "view"),
            button("Rows", () => showTable(database, tableName), "plain.small"),
        ];
        return branch("table", path, label, async () => (await select(`DESC ${path}`)).map(column));
    }

    function databaseBranch(ownName, fullName = ownName) {
        return branch("database", fullName, name(ownName), async () => {
            const tables = await select(`SHOW FULL TABLES FROM ${quoteDatabase(fullName)}`);
            return tables.map((row) => tableBranch(fullName, Object.values(row)));
        });
    }

    function catalogBranch({ CatalogName }) {
        const label = [name(CatalogName), h("span.type", "catalog")];
        return branch("catalog", `${CatalogName}.`, label, async () => {
            const names = await selectNames(`SHOW DATABASES FROM ${quoteName(CatalogName)}`);
            return names.map((own) => databaseBranch(own, `${CatalogName}.${own}`));
        });
    }

    async function listTop() {
        const [databases, catalogs] = await Promise.all([
            selectNames("SHOW DATABASES"),
            select("SHOW CATALOGS"),
        ]);
        return [
            ...databases.map((own) => databaseBranch(own)),
            ...catalogs.filter(({ CatalogName }) => CatalogName !== "internal").map(catalogBranch),
        ];
    }

    const reload = () => grow(root, listTop);
    const tools = h("div.row", filter, button("Reload", reload, "quiet.small"));
    return { element: h("div.schema", tools, root), reload };
}
