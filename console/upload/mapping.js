// Which of a table's columns takes each of a file's. Both give { element, columns }, where
// `columns` follows what the user changes.
import { choice, h } from "../base/dom.js";
import { fixedTable } from "../base/table.js";

const EXAMPLES = 4;
const EXAMPLE_CHARACTERS_MAX = 40;

// `Order ID` becomes `order_id`.
export function plainName(name) {
    return name
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]+/gu, "_")
        .replace(/^_|_$/g, "");
}

function mappingTable({ meta, data }, choices) {
    const examples = (index) =>
        data
            .slice(0, EXAMPLES)
            .map((row) =>
                h("code.example", row[index]?.slice(0, EXAMPLE_CHARACTERS_MAX) ?? "NULL"),
            );
    const columns = [
        { title: "In the file", cell: (index) => meta[index].name },
        { title: "First values", kind: "wide", cell: examples },
        ...choices,
    ];
    return fixedTable("Columns", columns, [...meta.keys()]);
}

export function newColumns(source) {
    const taken = new Set();
    const drafts = source.meta.map(({ name, type }, index) => {
        const plain = plainName(name) || `c${index + 1}`;
        const own = taken.has(plain) ? `${plain}_${index + 1}` : plain;
        taken.add(own);
        return { name: own, type };
    });
    const columns = [...drafts];
    const input = (key) => (index) =>
        h("input", {
            value: drafts[index][key],
            ariaLabel: `The ${key} for ${source.meta[index].name}`,
            placeholder: key === "name" ? "Left out" : "",
            spellcheck: false,
            oninput({ target }) {
                drafts[index][key] = target.value.trim();
                columns[index] = drafts[index].name === "" ? null : drafts[index];
            },
        });
    const element = mappingTable(source, [
        { title: "Column", cell: input("name") },
        { title: "Type", cell: input("type") },
    ]);
    return { element, columns };
}

// They match by name or, in a file with no header, by position.
export function existingColumns(source, available) {
    const hasNames = source.meta.some(({ name }, index) => name !== `c${index + 1}`);
    const named = (name) =>
        available.find((column) => column.name === name) ??
        available.find((column) => plainName(column.name) === plainName(name));
    const columns = source.meta.map(
        ({ name }, index) => (hasNames ? named(name) : available[index]) ?? null,
    );
    const options = available.map((column) => [column, `${column.name} · ${column.type}`]);
    const picker = (index) =>
        choice([[null, "Left out"], ...options], columns[index], (to) => (columns[index] = to), {
            ariaLabel: `The column for ${source.meta[index].name}`,
        });
    return { element: mappingTable(source, [{ title: "Column", cell: picker }]), columns };
}
