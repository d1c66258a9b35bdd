// A short table. A column is { title, cell(row), kind? }, and its kind is the class of its cells.
import { emptyNote, fill, h } from "./dom.js";

// Only what has changed is replaced, so an update disturbs no click, focus or selection.
function patch(line, cells) {
    cells.forEach((cell, index) => {
        const old = line.cells[index];
        if (old === undefined) {
            line.append(cell);
        } else if (!old.isEqualNode(cell)) {
            old.replaceWith(cell);
        }
    });
}

export function liveTable({ label, columns, keyOf, whenEmpty }) {
    const body = h("tbody");
    const heading = columns.map(({ title, kind = "text" }) => h(`th.${kind}`, title));
    const table = h("table", { ariaLabel: label }, h("thead", h("tr", heading)), body);
    const element = h("div.card.listing");
    let lines = new Map();

    function show(rows) {
        const former = lines;
        lines = new Map();
        for (const row of rows) {
            const line = former.get(keyOf(row)) ?? h("tr");
            patch(
                line,
                columns.map(({ cell, kind = "text" }) => h(`td.${kind}`, [cell(row)])),
            );
            lines.set(keyOf(row), line);
        }
        former.forEach((line, key) => lines.has(key) || line.remove());
        [...lines.values()].forEach((line, index) => {
            if (body.rows[index] !== line) {
                body.insertBefore(line, body.rows[index] ?? null);
            }
        });
        if (rows.length === 0 || table.parentNode === null) {
            fill(element, rows.length > 0 ? table : emptyNote(whenEmpty));
        }
    }
    return { element, show };
}

export function fixedTable(label, columns, rows) {
    const table = liveTable({ label, columns, keyOf: (row) => row, whenEmpty: "Nothing." });
    table.show(rows);
    return table.element;
}

// A name, with a remark in small letters below it.
export const twoLines = (first, second) => [
    h("div", [first]),
    second ? h("div.muted.small", second) : null,
];
