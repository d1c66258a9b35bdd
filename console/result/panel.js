// What became of a run: for each statement its rows, a chart of them, its plan, or its error.
import { button, choice, emptyNote, fill, h, notice, tabs } from "../base/dom.js";
import { count, counted, duration } from "../base/format.js";
import { chartView } from "./chart.js";
import { downloadCsv } from "./csv.js";
import { grid } from "./grid.js";
import { parsePlan } from "./plan.js";
import { profileView } from "./profile.js";

const TICK_MS = 100;

const warning = (text) => h("div.notice.warn", text);

// For each tab, a function that makes its view: { element, destroy? }.
function viewsOf(outcome) {
    const plan = parsePlan(outcome);
    return plan === null
        ? { Rows: () => grid(outcome), Chart: () => chartView(outcome) }
        : {
              [plan.summary ? "Profile" : "Plan"]: () => profileView(plan),
              Text: () => grid(outcome),
          };
}

function summaryOf(outcome) {
    const { data, affectedRows, ms } = outcome;
    return [
        data !== undefined && parsePlan(outcome) === null && counted(data.length, "row"),
        affectedRows > 0 && `${counted(affectedRows, "row")} affected`,
        duration(ms),
    ]
        .filter(Boolean)
        .join(" · ");
}

function statementPicker(statements, outcomes, current, onchange) {
    const label = (index) => `${index + 1}: ${statements[index].replace(/\s+/g, " ").slice(0, 60)}`;
    const options = outcomes.map((_, index) => [index, label(index)]);
    return statements.length > 1 && choice(options, current, onchange, { ariaLabel: "Statement" });
}

export function resultPanel() {
    const bar = h("div.bar");
    const notes = h("div.notes");
    const stage = h("div.stage", emptyNote("Results appear here."));
    let preferredView = "Rows";
    let views = new Map();
    let ticker;

    function reset(barContent, ...noteContent) {
        clearInterval(ticker);
        views.forEach((view) => view.destroy?.());
        views = new Map();
        fill(bar, barContent);
        fill(notes, noteContent);
        fill(stage);
    }

    function showViews(outcome) {
        const makers = viewsOf(outcome);
        const names = Object.keys(makers);
        const showView = (name) => {
            preferredView = name;
            views.set(name, views.get(name) ?? makers[name]());
            fill(stage, views.get(name).element);
        };
        showView(names.includes(preferredView) ? preferredView : names[0]);
        bar.prepend(tabs(names, preferredView, showView));
        bar.append(button("Download CSV", () => downloadCsv(outcome), "quiet.small"));
    }

    function show(statements, reply, index = reply.outcomes.length - 1) {
        const outcome = reply.outcomes[index];
        const skipped = statements.length - reply.outcomes.length;
        reset(
            [
                statementPicker(statements, reply.outcomes, index, (chosen) =>
                    show(statements, reply, chosen),
                ),
                h("span.muted.push", { role: "status" }, summaryOf(outcome)),
            ],
            outcome.error !== undefined && notice(new Error(outcome.error)),
            outcome.warnings.map(warning),
            skipped > 0 && warning(`${counted(skipped, "statement")} after the error did not run.`),
            reply.isRolledBack && warning("The run ended before a COMMIT, and was rolled back."),
            outcome.isCut &&
                warning(`Only the first ${count(outcome.data.length)} rows are shown.`),
        );
        if (outcome.data !== undefined) {
            showViews(outcome);
        } else if (outcome.error === undefined) {
            fill(stage, emptyNote("Done."));
        }
    }

    function showWaiting() {
        const started = performance.now();
        const clock = h("span.muted.push");
        reset(clock);
        ticker = setInterval(() => {
            clock.textContent = `Running for ${((performance.now() - started) / 1000).toFixed(1)} s`;
        }, TICK_MS);
    }

    return {
        element: h("div.results", bar, notes, stage),
        show,
        showWaiting,
        showFailure: (error) => reset(null, notice(error)),
    };
}
