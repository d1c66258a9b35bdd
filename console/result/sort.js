// Sorts rows whose values are strings, as the server would: NULL first, and numbers by every digit.

const compare = (left, right) => (left < right ? -1 : left > right ? 1 : 0);

// Numbers of one column that round to the same double have one sign and one scale.
function compareDigits(left, right) {
    const order = left.length - right.length || compare(left, right);
    return left.startsWith("-") ? -order : order;
}

function toNumber(text) {
    const number = Number(text.replace(/inf(inity)?/i, "Infinity"));
    return Number.isNaN(number) ? Infinity : number;
}

// The direction is 1 or -1, or 0 to leave them as they are.
export function sortedRows(rows, index, isNumber, direction) {
    if (direction === 0) {
        return rows;
    }
    const nulls = rows.filter((row) => row[index] === null);
    const sorted = rows
        .filter((row) => row[index] !== null)
        .map((row) => ({ row, key: isNumber ? toNumber(row[index]) : row[index] }))
        .sort((left, right) => {
            const order = compare(left.key, right.key);
            return direction * (order || compareDigits(left.row[index], right.row[index]));
        })
        .map(({ row }) => row);
    return direction > 0 ? nulls.concat(sorted) : sorted.concat(nulls);
}
