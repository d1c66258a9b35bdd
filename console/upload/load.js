// Loads an examined file. A target is { database, table, isNew, columns }, which has for each of
// the file's columns the { name, type } that takes it, or null.
import { request, select } from "../base/api.js";
import { isNumberType, isTimeType, quoteName, quoteTable, quoteText } from "../base/sql.js";

// A column that keeps its guessed type is guessed again by the server, which refuses a late "007"
// for a number. Any other is read as text and then cast, so that "1.50" stays that in a STRING.
function isCast({ format, meta }, { isNew, columns }, index) {
    const isText = format === "csv" || format === "json";
    return isText && !(isNew && columns[index].type === meta[index].type);
}

// The file's columns go by number: a name may have a line break, and a header may not.
function insertStatement(source, target) {
    const { database, table, columns } = target;
    const names = columns.map((_, index) => `c${index + 1}`);
    const used = [...columns.keys()].filter((index) => columns[index] !== null);
    const into = used.map((index) => quoteName(columns[index].name));
    const values = used.map((index) => {
        const { type } = columns[index];
        const hasNoEmptyValue = isNumberType(type) || isTimeType(type);
        return hasNoEmptyValue && isCast(source, target, index)
            ? `nullif(${names[index]}, '')`
            : names[index];
    });
    const cast = used.filter((index) => isCast(source, target, index)).map((index) => index + 1);
    const properties = { ...source.properties, string_columns: cast.join(",") };
    const settings = Object.entries(properties).map((pair) => pair.map(quoteText).join(" = "));
    return (
        `INSERT INTO ${quoteTable(database, table)} (${into.join(", ")}) ` +
        `SELECT ${values.join(", ")} ` +
        `FROM (SELECT * FROM http_stream(${settings.join(", ")})) f (${names.join(", ")})`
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
