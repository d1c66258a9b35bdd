// Completes keywords, and the names in the current database.
import { select } from "../base/api.js";
import { quoteName, quoteText } from "../base/sql.js";
import { KEYWORDS } from "./editor.js";

const SUGGESTIONS_MAX = 100;

// As it must be typed.
export function typedName(name) {
    const isPlain = /^[a-z_]\w*$/i.test(name) && !KEYWORDS.includes(name.toLowerCase());
    return isPlain ? name : quoteName(name);
}

async function namesIn(database) {
    const columns = await select(`SELECT TABLE_NAME, COLUMN_NAME FROM information_schema.columns
        WHERE TABLE_SCHEMA = ${quoteText(database)}`);
    return [...new Set(columns.flatMap(Object.values))].sort();
}

export function completer(currentDatabase) {
    const known = new Map();

    async function complete(editor) {
        const database = currentDatabase();
        if (!known.has(database)) {
            known.set(database, await namesIn(database).catch(() => []));
        }
        const to = editor.getCursor();
        const [start] = editor.getLine(to.line).slice(0, to.ch).match(/\w*$/);
        const fits = (word) => word.toLowerCase().startsWith(start.toLowerCase());
        const list = [
            ...known.get(database).filter(fits).map(typedName),
            ...KEYWORDS.filter(fits).map((word) => word.toUpperCase()),
        ];
        return {
            list: [...new Set(list)].slice(0, SUGGESTIONS_MAX),
            from: { line: to.line, ch: to.ch - start.length },
            to,
        };
    }
    return { complete, forget: () => known.clear() };
}
