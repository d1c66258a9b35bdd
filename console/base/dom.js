// Builds elements. A string always becomes a text node: nothing here or elsewhere parses markup,
// and the server's Content-Security-Policy makes the browser refuse to.

const isPresent = (child) => child !== null && child !== undefined && child !== false;

// h("td.number", { title }, "12"). The properties are optional, and children may be in arrays.
export function h(selector, ...children) {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElement(tag);
    if (classes.length > 0) {
        element.classList.add(...classes);
    }
    const { style, ...properties } = children[0]?.constructor === Object ? children.shift() : {};
    Object.assign(element.style, style);
    fill(element, children);
    return Object.assign(element, properties);
}

export function fill(element, ...children) {
    element.replaceChildren(...children.flat(Infinity).filter(isPresent));
}

export function button(label, onclick, kind = "plain", properties = {}) {
    return h(`button.${kind}`, { type: "button", onclick, ...properties }, label);
}

// Options are values, or pairs of a value and a label.
export function choice(options, value, onchange, properties = {}) {
    const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
    const select = h(
        "select",
        { ...properties, onchange: () => onchange(pairs[select.selectedIndex][0]) },
        pairs.map(([own, label]) => h("option", { selected: own === value }, label)),
    );
    return select;
}

export function field(label, control) {
    control.ariaLabel = label;
    return h("label.field", h("span", label), control);
}

export const notice = (error) => h("div.notice.bad", { role: "alert" }, error.message);

// The tone is "good", "warn", "bad" or "plain".
export const badge = (text, tone) => h(`span.badge.${tone}`, text);

export const emptyNote = (text) => h("p.empty", text);

export function tabs(names, current, onchange) {
    const buttons = names.map((name) =>
        button(name, () => select(name), "tab", {
            role: "tab",
            ariaSelected: String(name === current),
        }),
    );
    function select(name) {
        buttons.forEach((tab, index) => (tab.ariaSelected = String(names[index] === name)));
        onchange(name);
    }
    return h("div.tabs", { role: "tablist" }, buttons);
}

export function showDialog(title, ...content) {
    const dialog = h(
        "dialog.card",
        { onclose: () => dialog.remove() },
        h(
            "header.row",
            h("h2", title),
            button("Close", () => dialog.close(), "quiet.push"),
        ),
        h("div.content", content),
    );
    document.body.append(dialog);
    dialog.showModal();
}
