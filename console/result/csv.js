import { h } from "../base/dom.js";

// NULL is an empty field, and the empty string a pair of quotes.
function csvField(value) {
    return value !== null && /^$|[",\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

export function downloadCsv({ meta, data }) {
    const rows = [meta.map(({ name }) => name), ...data];
    const lines = rows.map((row) => `${row.map(csvField).join(",")}\n`);
    const href = URL.createObjectURL(new Blob([lines.join("")], { type: "text/csv" }));
    h("a", { href, download: "result.csv" }).click();
    URL.revokeObjectURL(href);
}
