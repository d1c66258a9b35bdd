// A result's rows. Only the cells in sight exist, so its speed does not depend on their number.
import { button, fill, h } from "../base/dom.js";
import { isNumberType } from "../base/sql.js";
import { sortedRows } from "./sort.js";

const ROW_PX = 26;
const HEAD_PX = 44;
const CHARACTER_PX = 7.6;
const PADDING_PX = 24;
const COLUMN_CHARACTERS_MAX = 60;
const CELL_CHARACTERS_MAX = 400;
const SAMPLED_ROWS = 200;
const SPARE_ROWS = 10;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const px = (pixels) => `${pixels}px`;
const clamp = (value, count) => Math.max(0, Math.min(value, count - 1));

// Widths suit rows from all over the result.
function layOut({ meta, data }, left) {
    const step = Math.ceil(data.length / SAMPLED_ROWS);
    const sample = data.filter((_, row) => row % step === 0 || row === data.length - 1);
    return meta.map(({ name, type }, index) => {
        const longest = Math.max(
            name.length + 2,
            Math.min(type.length, 12),
            ...sample.map((row) => (row[index] ?? "NULL").length),
        );
        const most = meta.length === 1 ? CELL_CHARACTERS_MAX : COLUMN_CHARACTERS_MAX;
        const width = Math.ceil(Math.min(longest, most) * CHARACTER_PX) + PADDING_PX;
        const kind = isNumberType(type) ? "number" : "text";
        left += width;
        return { name, type, index, kind, width, left: left - width };
    });
}

export function grid(result) {
    const gutterPx = Math.ceil(String(result.data.length).length * CHARACTER_PX) + PADDING_PX;
    const columns = layOut(result, gutterPx);
    const widthPx = columns.at(-1).left + columns.at(-1).width;
    const head = h("div.head", { role: "row", style: { height: px(HEAD_PX) } });
    const body = h("div.body", { style: { height: px(result.data.length * ROW_PX) } });
    const scroller = h(
        "div.grid",
        { role: "grid", ariaRowCount: result.data.length, tabIndex: 0, onscroll: draw, onkeydown },
        h("div.sheet", { style: { width: px(widthPx) } }, head, body),
    );
    const inspector = h("pre.inspector", { hidden: true });
    let rows = result.data;
    let order = { index: null, direction: 0 };
    let chosen = null;

    const place = ({ left, width }) => ({ left: px(left), width: px(width) });
    const gutter = (text) => h("div.gutter", { style: { width: px(gutterPx) } }, text);

    function heading(column) {
        const arrow = order.index === column.index ? ["▼ ", "", "▲ "][order.direction + 1] : "";
        const label = [h("span.name", arrow, column.name), h("span.type", column.type)];
        return button(label, () => sortBy(column), `cell.${column.kind}`, {
            role: "columnheader",
            title: `${column.name} ${column.type}`,
            style: place(column),
        });
    }

    function cell(row, column) {
        const value = rows[row][column.index];
        const properties = {
            role: "gridcell",
            ariaSelected: String(chosen?.row === row && chosen.index === column.index),
            style: place(column),
            onclick: () => choose(row, column.index),
        };
        const selector = `div.cell.${column.kind}${value === null ? ".null" : ""}`;
        return h(selector, properties, value?.slice(0, CELL_CHARACTERS_MAX) ?? "NULL");
    }

    function draw() {
        const { scrollTop, scrollLeft, clientHeight, clientWidth } = scroller;
        const seen = columns.filter(
            ({ left, width }) => left + width > scrollLeft && left < scrollLeft + clientWidth,
        );
        const first = Math.max(Math.floor(scrollTop / ROW_PX) - SPARE_ROWS, 0);
        const end = Math.ceil((scrollTop + clientHeight) / ROW_PX) + SPARE_ROWS;
        const lines = [];
        for (let row = first; row < Math.min(end, rows.length); row++) {
            const style = { top: px(row * ROW_PX), height: px(ROW_PX), lineHeight: px(ROW_PX - 1) };
            const cells = seen.map((column) => cell(row, column));
            lines.push(h("div.line", { role: "row", style }, gutter(row + 1), cells));
        }
        fill(head, gutter(""), seen.map(heading));
        fill(body, lines);
    }

    // Ascending, then descending, then as they came.
    function sortBy({ index, kind }) {
        const direction = order.index === index ? [0, 1, -1][order.direction + 1] : 1;
        order = { index, direction };
        rows = sortedRows(result.data, index, kind === "number", direction);
        chosen = null;
        inspector.hidden = true;
        draw();
    }

    function choose(row, index) {
        const { left, width } = columns[index];
        const top = row * ROW_PX;
        chosen = { row, index };
        inspector.hidden = false;
        inspector.textContent = rows[row][index] ?? "NULL";
        const { scrollTop, scrollLeft, clientHeight, clientWidth } = scroller;
        scroller.scrollTo(
            Math.min(Math.max(scrollLeft, left + width - clientWidth), left - gutterPx),
            Math.min(Math.max(scrollTop, top + ROW_PX + HEAD_PX - clientHeight), top),
        );
        draw();
    }

    function onkeydown(event) {
        if (chosen !== null && event.key in MOVES) {
            const [down, right] = MOVES[event.key];
            event.preventDefault();
            choose(
                clamp(chosen.row + down, rows.length),
                clamp(chosen.index + right, columns.length),
            );
        } else if (chosen !== null && event.key === "c" && (event.ctrlKey || event.metaKey)) {
            // The browser goes on to copy what is selected.
            getSelection().selectAllChildren(inspector);
        }
    }

    const observer = new ResizeObserver(draw);
    observer.observe(scroller);
    return { element: h("div.view", scroller, inspector), destroy: () => observer.disconnect() };
}
