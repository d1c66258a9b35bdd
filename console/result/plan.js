// Reads the text of EXPLAIN into a tree.

const OPERATOR = /^( *)(.*) {2}\(estimate=(\S+?)(?: rows=(\d+) time=(-?[\d.]+)ms(?:; (.*))?)?\)$/s;
const SUMMARY = /^Planning: ([\d.]+) ms, execution: ([\d.]+) ms, peak memory: (\d+) bytes$/;
const NAME = /^((?:\w+ (?:semi |anti )?join|Union all|Outer explode|\w+ rounds?|Top \d+)\b|\w+) ?/;

function operatorOf([, , text, estimate, rows, ms, remark]) {
    const [lead, name] = text.match(NAME) ?? ["", ""];
    return {
        name,
        detail: text.slice(lead.length),
        remark,
        estimate: Number(estimate),
        rows,
        ms: Math.max(Number(ms ?? 0), 0),
        children: [],
    };
}

// Gives { operators, summary? }, with the root first; or null for any other result.
export function parsePlan({ meta, data }) {
    if (meta?.length !== 1 || meta[0].name !== "Explain String") {
        return null;
    }
    const plan = { operators: [] };
    const ancestors = [];
    // An operator takes several lines if a string in it does.
    let pending = [];
    for (const [line] of data) {
        const summary = line?.match(SUMMARY);
        const match = [...pending, line].join("\n").match(OPERATOR);
        if (summary) {
            plan.summary = { planningMs: summary[1], runningMs: summary[2], bytes: summary[3] };
        } else if (match) {
            const operator = operatorOf(match);
            ancestors.splice(match[1].length / 2);
            ancestors.at(-1)?.children.push(operator);
            ancestors.push(operator);
            plan.operators.push(operator);
            pending = [];
        } else {
            pending.push(line);
        }
    }
    return plan.operators.length > 0 ? plan : null;
}
