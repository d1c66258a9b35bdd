// Turns rows into the series of a chart. A design is { kind, x, ys, split }, whose columns are
// positions; `x` is null for the row's number, and `split` for no split.
import { isNumberType, isTimeType } from "../base/sql.js";

export const CATEGORIES_MAX = 500;
export const SERIES_MAX = 12;
export const SCATTERED_ROWS_MAX = 20000;

export function positionsOf(meta, test) {
    return meta.flatMap(({ type }, index) => (test(type) ? [index] : []));
}

export function guessDesign({ meta, data }) {
    const numbers = positionsOf(meta, isNumberType);
    const [time] = positionsOf(meta, isTimeType);
    const labels = positionsOf(meta, (type) => !isNumberType(type) && !isTimeType(type));
    const x = time ?? labels[0] ?? (numbers.length > 1 ? numbers[0] : null);
    const ys = numbers.filter((index) => index !== x).slice(0, 1);
    const distinct = (index) => new Set(data.map((row) => row[index])).size;
    const repeats = x !== null && distinct(x) < data.length;
    const split = labels.find((index) => repeats && index !== x && distinct(index) <= SERIES_MAX);
    return { kind: x !== null && x === labels[0] ? "Bar" : "Line", x, ys, split: split ?? null };
}

// "time" and "number" lie on a scale. Anything else is a "category".
export function axisOf(meta, { kind, x }) {
    const type = x === null ? "int" : meta[x].type;
    if (kind === "Bar" || !(isNumberType(type) || isTimeType(type))) {
        return "category";
    }
    return isTimeType(type) ? "time" : "number";
}

// Times have no zone, so they are drawn as if in UTC.
const timeOf = (text) => Date.parse(text.length > 10 ? `${text.replace(" ", "T")}Z` : text);

// Gives { labels, series: [{ label, data: [{ x, y }] }], isPartial }. A category's x is its place
// among the labels. Except in a scatter chart, rows with the same x are added up.
export function seriesOf({ meta, data }, design) {
    const { kind, x, ys, split } = design;
    const axis = axisOf(meta, design);
    const places = new Map();
    const series = new Map();
    const rows = kind === "Scatter" ? data.slice(0, SCATTERED_ROWS_MAX) : data;
    let isPartial = rows.length < data.length;

    function placeOf(text) {
        if (axis !== "category") {
            return text === null ? NaN : (axis === "time" ? timeOf : Number)(text);
        }
        if (!places.has(text) && places.size < CATEGORIES_MAX) {
            places.set(text, places.size);
        }
        isPartial ||= !places.has(text);
        return places.get(text);
    }

    function pointsOf(row, y) {
        const parts = [split !== null && (row[split] ?? "NULL"), meta[y].name];
        const label = split === null ? parts[1] : parts.slice(0, ys.length > 1 ? 2 : 1).join(" · ");
        if (!series.has(label) && series.size < SERIES_MAX) {
            series.set(label, new Map());
        }
        isPartial ||= !series.has(label);
        return series.get(label);
    }

    rows.forEach((row, number) => {
        const at = placeOf(x === null ? String(number + 1) : row[x]);
        for (const y of ys.filter((index) => row[index] !== null && Number.isFinite(at))) {
            const points = pointsOf(row, y);
            const key = kind === "Scatter" ? number : at;
            points?.set(key, { x: at, y: Number(row[y]) + (points.get(key)?.y ?? 0) });
        }
    });
    return {
        labels: axis === "category" ? [...places.keys()].map((text) => text ?? "NULL") : undefined,
        series: [...series].map(([label, points]) => ({
            label,
            data: [...points.values()].sort((left, right) => left.x - right.x),
        })),
        isPartial,
    };
}
