import { h } from "../base/dom.js";

const isBlank = (value) => value === null || value.trim() === "";

// Quotes tell the empty string, and the text \N, from NULL.
function csvField(value) {
    return /^\s*$|^\\N$|[",\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

// NULL is an empty field, unless that would leave a blank line, which readers skip.
function csvLine(row) {
    const absent = row.every(isBlank) ? "\\N" : "";
    return `${row.map((value) => (value === null ? absent : csvField(value))).join(",")}\n`;
}

export function downloadCsv({ meta, data }) {
    const rows = [meta.map(({ name }) => name), ...data];
    const lines = rows.map(csvLine);
    const href = URL.createObjectURL(new Blob([lines.join("")], { type: "text/csv" }));
    h("a", { href, download: "result.csv" }).click();
    URL.revokeObjectURL(href);
}
