import { h } from "../base/dom.js";

// Makes the whole window a place to drop a file.
export function acceptDrops(onFile) {
    const hasFiles = (event) => event.dataTransfer.types.includes("Files");
    const veil = h(
        "div.veil",
        { hidden: true, ondragleave: () => (veil.hidden = true) },
        "Drop the file to load it",
    );
    document.body.append(veil);
    addEventListener("dragover", (event) => {
        if (hasFiles(event)) {
            event.preventDefault();
            veil.hidden = false;
        }
    });
    addEventListener("drop", (event) => {
        if (hasFiles(event)) {
            event.preventDefault();
            veil.hidden = true;
            onFile(event.dataTransfer.files[0]);
        }
    });
}
