"""mysql-connector-python over MySQL's C library, against the sample table. It runs as a program of
its own, as the library brings an OpenSSL that must be loaded before Python's."""

import importlib
import os
import sys


def main():
    importlib.import_module("_mysql_connector")
    connector = importlib.import_module("mysql.connector")
    names = ["host", "port", "user", "password", "database"]
    login = {name: os.environ[f"DORY_{name.upper()}"] for name in names}
    sample = sys.argv[1:]
    with connector.connect(**login, use_pure=False) as connection:
        insert = f"INSERT INTO sample VALUES ({', '.join('?' * len(sample))})"
        empty = [2] + [None] * (len(sample) - 1)
        connection.cursor(prepared=True).executemany(insert, [sample, empty])
        for fact in ["prepared", "text"]:
            cursor = connection.cursor(prepared=fact == "prepared")
            cursor.execute("SELECT * FROM sample WHERE k >= %s ORDER BY k LIMIT %s", (1, 5))
            for row in cursor.fetchall():
                print(fact, *("NULL" if cell is None else cell for cell in row), sep="\t")
        cursor = connection.cursor(prepared=True)
        cursor.execute("SELECT ?, ?", (7, "seven"))
        print("echo", *cursor.fetchall()[0], sep="\t")
        try:
            cursor.execute("SELECT * FROM absent WHERE k = ?", (1,))
        except connector.Error as error:
            print("error", error.errno, error.sqlstate, sep="\t")


if __name__ == "__main__":
    main()
