// Writing and splitting SQL text.

export const quoteName = (name) => `\`${name.replaceAll("`", "``")}\``;

export const quoteText = (text) => `'${text.replace(/[\\']/g, "\\$&")}'`;

// A database of an external catalog is named `catalog.database`.
export const quoteDatabase = (database) => database.split(".").map(quoteName).join(".");

export const quoteTable = (database, table) => `${quoteDatabase(database)}.${quoteName(table)}`;

export const isNumberType = (type) =>
    /^(tinyint|smallint|int|bigint|largeint|float|double|decimal)/i.test(type);

export const isTimeType = (type) => /^date/i.test(type);

// A comment, a semicolon, or else something in quotes or any other character.
const TOKEN =
    /((?:--|#)[^\n]*|\/\*(?!!)[^]*?\*\/)|(;)|'(?:[^'\\]+|\\[^])*'?|"(?:[^"\\]+|\\[^])*"?|`[^`]*`?|\S/g;

// Each statement begins at its first word, and has no semicolon.
export function splitStatements(script) {
    const statements = [];
    let start = null;
    for (const { 1: comment, 2: semicolon, index } of script.matchAll(TOKEN)) {
        if (semicolon && start !== null) {
            statements.push(script.slice(start, index));
            start = null;
        } else if (!semicolon && !comment) {
            start ??= index;
        }
    }
    return start === null ? statements : [...statements, script.slice(start)];
}
