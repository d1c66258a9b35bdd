// What the user has run, newest first, kept in this browser.
import { button, emptyNote, fill, h } from "../base/dom.js";

const ENTRIES_MAX = 200;
const TEXT_LENGTH_MAX = 20000;
const MAY_HAVE_SECRET = /identified|password|secret|token|credential|(access|private)[._]?key/i;

export function historyList(storageKey, onChosen) {
    const element = h("div.history");
    const read = () => JSON.parse(localStorage.getItem(storageKey)) ?? [];
    let position = 0;

    function entryButton({ text, at }) {
        const when = new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
        const content = [h("code", text), h("span.muted.small", when)];
        return button(content, () => onChosen(text), "entry");
    }

    function show(entries) {
        const clear = button("Clear history", () => keep([]), "quiet.small");
        const empty = emptyNote("What you run is kept here.");
        fill(element, entries.length > 0 ? [entries.map(entryButton), clear] : empty);
    }

    function keep(entries) {
        try {
            localStorage.setItem(storageKey, JSON.stringify(entries));
            position = 0;
            show(entries);
        } catch {
            // The storage is full, so the older half goes.
            if (entries.length > 1) {
                keep(entries.slice(0, entries.length / 2));
            }
        }
    }

    show(read());
    return {
        element,
        latest: () => read()[0]?.text ?? "",
        add(text) {
            if (text.length <= TEXT_LENGTH_MAX && !MAY_HAVE_SECRET.test(text)) {
                const others = read().filter((entry) => entry.text !== text);
                keep([{ text, at: Date.now() }, ...others].slice(0, ENTRIES_MAX));
            }
        },
        recall(steps) {
            const entry = read()[position + steps];
            position += entry === undefined ? 0 : steps;
            return entry?.text;
        },
    };
}
