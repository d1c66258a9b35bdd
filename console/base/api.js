// Every request that the console makes. Paths are relative, so a proxy may serve it under any.

// Access denied in three ways, and an unknown database.
const OUT_OF_SIGHT_CODES = [1044, 1142, 1227, 1049];
const UNREACHABLE = "The server cannot be reached";

let authorization;

// A header carries one byte for each character.
function utf8Bytes(text) {
    return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

export function useAccount(user, password) {
    authorization = `Basic ${btoa(utf8Bytes(`${user}:${password}`))}`;
}

function checked(reply) {
    if (reply.code === 1 || reply.Status === "Fail") {
        throw Object.assign(new Error(reply.Message ?? reply.data), { reply });
    }
    return reply;
}

// Resolves to the reply's JSON. Unlike fetch(), this can tell how far an upload has come.
export function request(method, path, { body, headers, signal, onProgress } = {}) {
    return new Promise((resolve, reject) => {
        const exchange = new XMLHttpRequest();
        exchange.open(method, path);
        exchange.responseType = "json";
        exchange.setRequestHeader("Authorization", authorization);
        exchange.setRequestHeader("X-Requested-With", "XMLHttpRequest");
        for (const [name, value] of Object.entries(headers ?? {})) {
            exchange.setRequestHeader(name, utf8Bytes(value));
        }
        exchange.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
        exchange.onerror = () => reject(new Error(UNREACHABLE));
        exchange.onabort = () => reject(new Error("Stopped"));
        exchange.onload = () =>
            exchange.response === null
                ? reject(new Error(`${UNREACHABLE}: HTTP status ${exchange.status}`))
                : resolve(exchange.response);
        signal?.addEventListener("abort", () => exchange.abort());
        exchange.send(body);
    }).then(checked);
}

// Runs them in one session, until one fails. To abort cancels the one that is running.
export async function run(statements, { database, signal } = {}) {
    const body = JSON.stringify({ statements, database: database || null });
    return (await request("POST", "console/run", { body, signal })).data;
}

function records({ meta = [], data = [], error }) {
    if (error !== undefined) {
        throw new Error(error);
    }
    return data.map((row) => Object.fromEntries(meta.map(({ name }, at) => [name, row[at]])));
}

// Resolves to an object for each row, whose values are strings or null.
export async function select(statement) {
    return records((await run([statement])).outcomes[0]);
}

// Resolves to the first value of each row.
export async function selectNames(statement) {
    return (await select(statement)).map((row) => Object.values(row)[0]);
}

// Of those that can hold tables.
export async function databaseNames() {
    const names = await selectNames("SHOW DATABASES");
    return names.filter((name) => name !== "information_schema" && name !== "mysql");
}

// The rows of a statement for each database, each with its `database`. Those that the user may not
// ask about are passed over.
export async function selectInEach(databases, statementFor) {
    let rows = [];
    for (let next = 0; next < databases.length;) {
        const { outcomes } = await run(databases.slice(next).map(statementFor));
        for (const outcome of outcomes) {
            const database = databases[next++];
            if (!OUT_OF_SIGHT_CODES.includes(outcome.code)) {
                rows = rows.concat(records(outcome).map((row) => ({ ...row, database })));
            }
        }
    }
    return rows;
}
