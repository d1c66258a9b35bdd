// The frame around the pages. A page is { element, enter?, leave? }, and keeps its state while
// another is shown.
import { button, h } from "../base/dom.js";
import { queryPage } from "../query/page.js";
import { acceptDrops } from "../upload/drop.js";
import { uploadPage } from "../upload/page.js";
import { loadsPage } from "../watch/loads.js";
import { runningPage } from "../watch/running.js";
import { viewsPage } from "../watch/views.js";
import { signIn, signOut } from "./login.js";

const user = await signIn();
const query = queryPage(user);
const upload = uploadPage({
    currentDatabase: query.currentDatabase,
    showTable(database, table) {
        location.hash = "query";
        query.showTable(database, table);
    },
});
const pages = new Map([
    ["Query", query],
    ["Running", runningPage()],
    ["Loads", loadsPage()],
    ["Views", viewsPage()],
    ["Upload", upload],
]);
const links = [...pages.keys()].map((name) => h("a", { href: `#${name.toLowerCase()}` }, name));
let shown;

function navigate() {
    const current = links.find((link) => link.hash === location.hash) ?? links[0];
    for (const link of links) {
        link.ariaCurrent = link === current ? "page" : null;
        pages.get(link.textContent).element.hidden = link !== current;
    }
    shown?.leave?.();
    shown = pages.get(current.textContent);
    shown.enter?.();
    document.title = `${current.textContent} · Dory`;
}

document.body.replaceChildren(
    h(
        "header.top",
        h("span.brand", h("img", { src: "console/app/icon.svg", alt: "" }), "Dory"),
        h("nav", links),
        h("span.muted.push", `${user} @ ${location.host}`),
        button("Sign out", signOut, "quiet"),
    ),
    h(
        "main",
        [...pages.values()].map((page) => page.element),
    ),
);
addEventListener("hashchange", navigate);
navigate();
acceptDrops((file) => {
    location.hash = "upload";
    upload.take(file);
});
