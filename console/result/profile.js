// A plan as a tree, with each operator's own time as a share of that of all.
import { h } from "../base/dom.js";
import { count, duration, size } from "../base/format.js";

const HOT_SHARE = 0.3;

const figure = (label, value) => h("div.figure", h("strong", value), h("span.muted", label));

function timeOf({ ms }, totalMs) {
    const share = totalMs > 0 ? ms / totalMs : 0;
    const bar = h(share >= HOT_SHARE ? "div.hot" : "div", { style: { width: `${share * 100}%` } });
    return [
        h("div.meter", bar),
        h("div.time", h("strong", duration(ms)), h("span.muted", `${Math.round(share * 100)}%`)),
    ];
}

// `totalMs` is null for a plan that did not run.
function branch(operator, totalMs) {
    const { name, detail, remark, rows, estimate, children } = operator;
    const line = h(
        "div.operator",
        h("div.what", h("strong", name), h("code", detail), remark && h("div.muted.small", remark)),
        h(
            "div.rows",
            rows !== undefined && h("span", `${count(rows)} out`),
            h("span.muted", `${count(estimate)} expected`),
        ),
        totalMs !== null && timeOf(operator, totalMs),
    );
    const below = children.map((child) => branch(child, totalMs));
    return h(
        "li",
        { role: "treeitem" },
        line,
        below.length > 0 && h("ul", { role: "group" }, below),
    );
}

export function profileView({ operators, summary }) {
    const totalMs = summary ? operators.reduce((sum, { ms }) => sum + ms, 0) : null;
    const element = h(
        "div.profile",
        summary &&
            h(
                "div.row",
                figure("Planning", duration(summary.planningMs)),
                figure("Execution", duration(summary.runningMs)),
                figure("In operators, on all threads", duration(totalMs)),
                figure("Peak memory", size(summary.bytes)),
            ),
        h("ul", { role: "tree" }, branch(operators[0], totalMs)),
    );
    return { element };
}
