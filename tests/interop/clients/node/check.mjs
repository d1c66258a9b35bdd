// mysql2 against the sample table. The argument is a second user, with the same password.
import process from "node:process";

import mysql from "mysql2/promise";

const sample = [
  1, true, -128, 32767, -(2n ** 63n), "170141183460469231731687303715884105727", 1.5, 0.1,
  "1234567890123456.7891", new Date("2024-02-29T00:00:00Z"), "2024-02-29 23:59:58.123456", "abc",
  "naïve 🐟", `it's "quoted"`, "[1, null, 3]", '{"a":1}', '{"x":1, "y":"b"}', { a: [1, true] },
];

function printRows(fact, [rows]) {
  for (const row of rows) {
    const cells = row.map((cell) =>
      cell === null ? "NULL" : typeof cell === "object" ? JSON.stringify(cell) : cell,
    );
    process.stdout.write(`${[fact, ...cells].join("\t")}\n`);
  }
}

const password = process.env.DORY_PASSWORD;
const connection = await mysql.createConnection({
  host: process.env.DORY_HOST,
  port: process.env.DORY_PORT,
  user: process.env.DORY_USER,
  password,
  database: process.env.DORY_DATABASE,
  timezone: "Z",
  dateStrings: true,
  supportBigNumbers: true,
  rowsAsArray: true,
});

const insert = `INSERT INTO sample VALUES (${sample.map(() => "?").join(", ")})`;
await connection.beginTransaction();
await connection.execute(insert, sample);
await connection.execute(insert, sample.map((_, index) => (index === 0 ? 2 : null)));
await connection.commit();

const query = "SELECT * FROM sample WHERE k >= ? ORDER BY k LIMIT ?";
printRows("prepared", await connection.execute(query, [1, 5]));
printRows("text", await connection.query(query, [1, 5]));
await connection
  .execute("SELECT * FROM absent")
  .catch((error) => printRows("error", [[[error.errno, error.sqlState]]]));

await connection.changeUser({ user: process.argv[2], password });
printRows("user", await connection.query("SELECT current_user()"));
await connection.end();
