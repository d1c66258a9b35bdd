// Command check drives go-sql-driver against the sample table. Its argument is the TLS mode.
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

var sample = []any{
	1, true, -128, uint16(32767), int64(math.MinInt64), "170141183460469231731687303715884105727",
	float32(1.5), 0.1, "1234567890123456.7891", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC),
	time.Date(2024, 2, 29, 23, 59, 58, 123456000, time.UTC), []byte("abc"), "naïve 🐟",
	`it's "quoted"`, "[1, null, 3]", `{"a":1}`, `{"x":1, "y":"b"}`, `{"a":[1,true]}`,
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func printRows(fact string, rows *sql.Rows) {
	for more := true; more; more = rows.NextResultSet() {
		cells := make([]sql.NullString, len(must(rows.Columns())))
		targets := make([]any, len(cells))
		for index := range cells {
			targets[index] = &cells[index]
		}
		for rows.Next() {
			must(0, rows.Scan(targets...))
			fmt.Print(fact)
			for _, cell := range cells {
				if !cell.Valid {
					cell.String = "NULL"
				}
				fmt.Print("\t", cell.String)
			}
			fmt.Println()
		}
	}
	must(0, rows.Err())
}

func main() {
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(os.Getenv("DORY_HOST"), os.Getenv("DORY_PORT"))
	config.User = os.Getenv("DORY_USER")
	config.Passwd = os.Getenv("DORY_PASSWORD")
	config.DBName = os.Getenv("DORY_DATABASE")
	config.TLSConfig = os.Args[1]
	config.MultiStatements = true
	config.MaxAllowedPacket = 32 << 20
	db := sql.OpenDB(must(mysql.NewConnector(config)))
	defer db.Close()

	transaction := must(db.Begin())
	marks := strings.Repeat(", ?", len(sample)-1)
	insert := must(transaction.Prepare("INSERT INTO sample VALUES (?" + marks + ")"))
	must(insert.Exec(sample...))
	must(insert.Exec(append([]any{2}, make([]any, len(sample)-1)...)...))
	must(0, transaction.Commit())

	printRows("prepared", must(db.Query("SELECT * FROM sample WHERE k >= ? ORDER BY k LIMIT ?", 1, 5)))
	printRows("text", must(db.Query("SELECT * FROM sample ORDER BY k")))
	printRows("long", must(db.Query("SELECT length(?)", strings.Repeat("x", 20_000_000))))
	printRows("results", must(db.Query("SELECT 1; SELECT 2")))

	var refusal *mysql.MySQLError
	if _, err := db.Exec("SELECT * FROM absent WHERE k = ?", 1); errors.As(err, &refusal) {
		fmt.Printf("error\t%d\t%s\n", refusal.Number, refusal.SQLState[:])
	}
}
