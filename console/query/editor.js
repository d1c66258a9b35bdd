import { h } from "../base/dom.js";

// MySQL's words, and those that Doris adds.
const mysql = CodeMirror.resolveMode("text/x-mysql");
const ownWords = `aggregate broker buckets catalog catalogs cube distributed duplicate except
    following intersect lateral materialized over overwrite preceding properties qualify refresh
    rollup routine unbounded window`;
export const KEYWORDS = [...Object.keys(mysql.keywords), ...ownWords.split(/\s+/)];

const PLACEHOLDER = "Ctrl+Enter runs the selection, or else all. Ctrl+Space completes a name.";

// `recall(steps)` gives the text so many entries further back in the history, or undefined.
export function createEditor({ run, profile, recall, complete }) {
    const element = h("div.editor");
    const travel = (steps) => () => {
        const text = recall(steps);
        if (text !== undefined) {
            setText(text);
        }
    };
    const editor = CodeMirror(element, {
        mode: { ...mysql, keywords: Object.fromEntries(KEYWORDS.map((word) => [word, true])) },
        theme: "dory",
        lineNumbers: true,
        matchBrackets: true,
        indentUnit: 4,
        smartIndent: false,
        dragDrop: false,
        placeholder: PLACEHOLDER,
        screenReaderLabel: "SQL",
        extraKeys: {
            "Ctrl-Enter": run,
            "Cmd-Enter": run,
            "Shift-Ctrl-Enter": profile,
            "Shift-Cmd-Enter": profile,
            "Ctrl-/": "toggleComment",
            "Cmd-/": "toggleComment",
            "Ctrl-Space": () => editor.showHint({ hint: complete }),
            "Alt-Up": travel(1),
            "Alt-Down": travel(-1),
            Esc: () => editor.getInputField().blur(),
        },
    });

    function setText(text) {
        editor.setValue(text);
        editor.execCommand("goDocEnd");
        editor.focus();
    }
    return {
        element,
        setText,
        chosenText: () => editor.getSelection() || editor.getValue(),
        insert(text) {
            editor.replaceSelection(text);
            editor.focus();
        },
        refresh() {
            editor.refresh();
            editor.focus();
        },
    };
}
