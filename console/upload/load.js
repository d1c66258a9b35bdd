// Loads an examined file. A target is { database, table, isNew, columns }, which has for each of
// the file's columns the { name, type } that takes it, or null.
import { request, select } from "../base/api.js";
import { isNumberType, isTimeType, quoteName, quoteTable, quoteText } from "../base/sql.js";

// The properties for http_stream(), and the names that it then gives. While the guessed types stand
// the server guesses again, and refuses a late "007" for a number. Otherwise text is read as the
// table's types, so that "1.50" stays that in a STRING.
function reading({ format, isArray, meta }, { isNew, columns }) {
    const ownNames = meta.map(({ name }) => name);
    const isGuessed = isNew && columns.every((to, index) => !to || to.type === meta[index].type);
    if (format !== "csv" && format !== "json") {
        return { names: ownNames, properties: { format } };
    }
    if (isGuessed) {
        return { names: ownNames, properties: {} };
    }
    if (format === "json") {
        return { names: ownNames, properties: { format, strip_outer_array: String(isArray) } };
    }
    const names = ownNames.map((name, index) => (/^\w+$/.test(name) ? name : `#${index + 1}`));
    const fields = columns.map((column, index) => {
        const type = column?.type ?? "string";
        return `${names[index]}:${isNumberType(type) || isTimeType(type) ? type : "string"}`;
    });
    return { names, properties: { csv_schema: fields.join(";") } };
}

function insertStatement(source, target) {
    const { database, table, columns } = target;
    const { names, properties } = reading(source, target);
    const into = columns.filter(Boolean).map(({ name }) => quoteName(name));
    const used = names.filter((_, index) => columns[index] !== null).map(quoteName);
    // A name may have a line break, and a header may not.
    const values = used.length === names.length ? ["*"] : used;
    const settings = Object.entries(properties).map((pair) => pair.map(quoteText).join(" = "));
    return (
        `INSERT INTO ${quoteTable(database, table)} (${into.join(", ")}) ` +
        `SELECT ${values.join(", ")} FROM http_stream(${settings.join(", ")})`
    );
}

// All rows arrive or none, and a table that was made for them goes if they do not. Resolves to the
// reply of the Stream Load.
export async function load(source, target, { signal, onProgress }) {
    const table = quoteTable(target.database, target.table);
    const columns = target.columns.filter(Boolean);
    if (columns.length === 0) {
        throw new Error("Every column is left out");
    }
    if (target.isNew) {
        const definitions = columns.map(({ name, type }) => `${quoteName(name)} ${type}`);
        await select(`CREATE TABLE ${table} (${definitions.join(", ")})`);
    }
    const headers = { sql: insertStatement(source, target), strict_mode: "true" };
    if (source.isGzip) {
        headers.compress_type = "gz";
    }
    let isSent = false;
    const options = {
        body: source.file,
        headers,
        signal,
        onProgress(share) {
            isSent = share === 1;
            onProgress(share);
        },
    };
    try {
        return await request("PUT", "api/_http_stream", options);
    } catch (error) {
        // A load that had all its bytes and gave no reply may have committed.
        if (target.isNew && (error.reply !== undefined || !isSent)) {
            await select(`DROP TABLE ${table}`).catch(() => {
                error.message += `\nThe empty table ${target.table} remains.`;
            });
        }
        throw error;
    }
}
