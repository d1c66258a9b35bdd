import { h } from "../base/dom.js";

// A bar that, when dragged, sets the "width" or the "height" of the pane before it.
export function splitter(pane, dimension, onResize) {
    const bar = h(`div.splitter.${dimension}`, {
        onpointerdown(event) {
            event.preventDefault();
            bar.setPointerCapture(event.pointerId);
        },
        onpointermove(event) {
            if (bar.hasPointerCapture(event.pointerId)) {
                const { left, top } = pane.getBoundingClientRect();
                const pixels = dimension === "width" ? event.clientX - left : event.clientY - top;
                pane.style[dimension] = `${pixels}px`;
            }
        },
        onpointerup: onResize,
    });
    return bar;
}
