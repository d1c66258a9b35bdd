// A password stays in memory, so a reload asks again. Only an empty one need not be.
import { run, useAccount } from "../base/api.js";
import { field, h, notice } from "../base/dom.js";

const PASSWORDLESS_USER = "dory.user";

async function tryAccount(user, password) {
    useAccount(user, password);
    await run([]);
    if (password === "") {
        sessionStorage.setItem(PASSWORDLESS_USER, user);
    }
    return user;
}

function askForAccount(onSignedIn) {
    const user = h("input", { value: "root", autocomplete: "username", required: true });
    const password = h("input", { type: "password", autocomplete: "current-password" });
    const problem = h("div");
    const onsubmit = (event) => {
        event.preventDefault();
        tryAccount(user.value, password.value).then(onSignedIn, (error) =>
            problem.replaceChildren(notice(error)),
        );
    };
    document.body.replaceChildren(
        h(
            "form.login.card",
            { onsubmit },
            h("h1.brand", h("img", { src: "console/app/icon.svg", alt: "" }), "Dory"),
            field("User", user),
            field("Password", password),
            problem,
            h("button.primary", "Sign in"),
        ),
    );
    password.focus();
}

// Resolves to the user's name.
export function signIn() {
    const ask = () => new Promise(askForAccount);
    const user = sessionStorage.getItem(PASSWORDLESS_USER);
    return user === null ? ask() : tryAccount(user, "").catch(ask);
}

export function signOut() {
    sessionStorage.removeItem(PASSWORDLESS_USER);
    location.reload();
}
