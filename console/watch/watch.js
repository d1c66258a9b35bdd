// What the pages that watch the server share.
import { select } from "../base/api.js";
import { button, fill, h, notice, showDialog } from "../base/dom.js";

const PAUSE_MS = 1500;

// A page that calls `update` over and over, for as long as someone can see it.
export function watchPage(update, ...content) {
    const problem = h("div");
    let visit = null;

    async function enter() {
        const own = (visit = Symbol());
        while (visit === own) {
            if (!document.hidden) {
                await update().then(
                    () => fill(problem),
                    (error) => fill(problem, notice(error)),
                );
            }
            await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
        }
    }
    return { element: h("section.page", problem, content), enter, leave: () => (visit = null) };
}

export const heading = (title, remark) => h("header", h("h2", title), h("p.muted", remark));

// A button that does something, and says so if that fails.
export function action(label, work, kind = "plain") {
    const attempt = () => work().catch((error) => showDialog("That did not work", notice(error)));
    return button(label, attempt, `${kind}.small`);
}

// A button that runs a statement, and then shows its effect.
export const statementAction = (label, statement, update, kind) =>
    action(label, () => select(statement).then(update), kind);
