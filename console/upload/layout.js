// Says which lines of delimited text will not be loaded, and lets the user correct that guess.
import { h } from "../base/dom.js";

const CORRECTIONS = [
    ["The first line is data", "skip_lines", "0"],
    ["Each line is one value", "column_separator", "none"],
];

// `layout` has the properties that are in force, and `onchange` gets the next.
export function layoutPanel({ title = "", header = "" }, layout, onchange) {
    const skipped = (label, lines) =>
        lines.trim() !== "" && h("div.notice.warn", label, h("pre", lines.trimEnd()));
    const boxes = CORRECTIONS.map(([label, name, value]) => {
        const { [name]: current, ...others } = layout;
        const checked = current !== undefined;
        const toggle = () => onchange(checked ? others : { ...others, [name]: value });
        return h("label.row", h("input", { type: "checkbox", checked, onchange: toggle }), label);
    });
    return h(
        "div.layout",
        skipped("Taken for a title, and not loaded:", title),
        skipped("Taken for the names of the columns, and not loaded:", header),
        h("div.row", boxes),
    );
}
