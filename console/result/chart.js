// A chart of a result, and the controls that choose its columns.
import { choice, emptyNote, field, fill, h, notice } from "../base/dom.js";
import { count } from "../base/format.js";
import { isNumberType } from "../base/sql.js";
import * as series from "./series.js";

const HUES = [217, 32, 160, 340, 265, 190, 55, 10, 110, 300, 235, 80];
const MARKED_POINTS_MAX = 60;
const DAY_MS = 86400000;
const PARTIAL =
    `Not all rows are drawn: a chart has at most ${series.CATEGORIES_MAX} categories, ` +
    `${series.SERIES_MAX} series, or ${count(series.SCATTERED_ROWS_MAX)} scattered rows.`;

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const themeColor = (name) => getComputedStyle(document.body).getPropertyValue(name);
const timeText = (ms) =>
    new Date(ms)
        .toISOString()
        .replace(/(T00:00:00)?\.\d+Z/, "")
        .replace("T", " ");

function dataset(kind, { label, data }, index) {
    const color = `hsl(${HUES[index]}, 78%, ${darkScheme.matches ? 64 : 52}%)`;
    const isMarked = kind === "Scatter" || data.length <= MARKED_POINTS_MAX;
    return {
        label,
        data,
        borderColor: color,
        backgroundColor: color,
        borderWidth: kind === "Line" ? 1.75 : 0,
        pointRadius: isMarked ? 2.5 : 0,
        maxBarThickness: 72,
        borderRadius: 2,
    };
}

// Chart.js has no calendar of its own, so ticks are put on whole days, hours or minutes here.
function placeTimeTicks(scale) {
    const wantedMs = (scale.max - scale.min) / 8;
    const steps = [1, 5, 15, 60, 300, 900, 3600, 10800, 21600].map((seconds) => seconds * 1000);
    const stepMs = steps.find((ms) => ms >= wantedMs) ?? Math.ceil(wantedMs / DAY_MS) * DAY_MS;
    scale.ticks = [];
    for (let value = Math.ceil(scale.min / stepMs) * stepMs; value <= scale.max; value += stepMs) {
        scale.ticks.push({ value });
    }
}

function optionsOf(kind, axis, title) {
    const x = {
        type: axis === "category" ? "category" : "linear",
        bounds: kind === "Line" ? "data" : "ticks",
        title: { display: true, text: title },
        grid: { display: false },
        ticks: { maxRotation: axis === "category" ? 45 : 0 },
    };
    const tooltip = {};
    if (axis === "time") {
        x.afterBuildTicks = placeTimeTicks;
        x.ticks.callback = timeText;
        tooltip.callbacks = { title: ([item]) => timeText(item.parsed.x) };
    }
    return {
        animation: false,
        parsing: false,
        maintainAspectRatio: false,
        interaction: { mode: "nearest", axis: kind === "Scatter" ? "xy" : "x", intersect: false },
        scales: { x, y: { beginAtZero: kind === "Bar" } },
        plugins: {
            tooltip,
            decimation: { enabled: kind === "Line" },
            legend: { align: "end", labels: { boxWidth: 10, boxHeight: 10 } },
        },
    };
}

function controls(meta, design, change) {
    const columns = meta.map(({ name }, index) => [index, name]);
    const picker = (label, key, options) =>
        field(
            label,
            choice(options, design[key], (value) => change({ [key]: value })),
        );
    const toggle = (index) => {
        const onchange = ({ target }) => {
            const others = design.ys.filter((y) => y !== index);
            change({ ys: target.checked ? [...others, index] : others });
        };
        const box = h("input", { type: "checkbox", checked: design.ys.includes(index), onchange });
        return h("label.check", box, meta[index].name);
    };
    return h(
        "div.row.controls",
        picker("Kind", "kind", ["Line", "Bar", "Scatter"]),
        picker("Across", "x", [[null, "Row number"], ...columns]),
        picker("Split by", "split", [[null, "Nothing"], ...columns]),
        h("span.muted", "Values"),
        series.positionsOf(meta, isNumberType).map(toggle),
    );
}

export function chartView(result) {
    const design = series.guessDesign(result);
    if (design.ys.length === 0) {
        return { element: emptyNote("A chart needs a column of numbers.") };
    }
    const canvas = h("canvas", { role: "img", ariaLabel: "Chart" });
    const remark = h("div");
    let isDestroyed = false;
    let chart;

    function draw() {
        const { labels, series: all, isPartial } = series.seriesOf(result, design);
        const title = result.meta[design.x]?.name ?? "Row number";
        fill(remark, isPartial && h("div.notice.warn", PARTIAL));
        Chart.defaults.color = themeColor("--muted");
        Chart.defaults.borderColor = themeColor("--line");
        Chart.defaults.font.family = themeColor("--sans");
        chart?.destroy();
        chart = new Chart(canvas, {
            type: design.kind.toLowerCase(),
            data: { labels, datasets: all.map((one, index) => dataset(design.kind, one, index)) },
            options: optionsOf(design.kind, series.axisOf(result.meta, design), title),
        });
    }

    function change(choices) {
        Object.assign(design, choices);
        draw();
    }

    import("../lib/chart.min.js")
        .then(() => isDestroyed || draw())
        .catch((error) => fill(remark, notice(error)));
    darkScheme.addEventListener("change", draw);
    return {
        element: h(
            "div.view",
            controls(result.meta, design, change),
            remark,
            h("div.plot", canvas),
        ),
        destroy() {
            isDestroyed = true;
            darkScheme.removeEventListener("change", draw);
            chart?.destroy();
        },
    };
}
