import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Objects;
import java.util.StringJoiner;

/** Connector/J against the sample table. The argument holds the options of the URL. */
public final class Check {
    private static final Object[] SAMPLE = {
        1, true, (byte) -128, (short) 32767, Long.MIN_VALUE,
        "170141183460469231731687303715884105727", 1.5f, 0.1,
        new BigDecimal("1234567890123456.7891"), LocalDate.of(2024, 2, 29),
        LocalDateTime.of(2024, 2, 29, 23, 59, 58, 123_456_000), "abc", "naïve 🐟",
        "it's \"quoted\"", "[1, null, 3]", "{\"a\":1}", "{\"x\":1, \"y\":\"b\"}",
        "{\"a\":[1,true]}",
    };

    private Check() {}

    public static void main(String[] arguments) throws SQLException {
        String url = String.format("jdbc:mysql://%s:%s/%s?%s", System.getenv("DORY_HOST"),
                System.getenv("DORY_PORT"), System.getenv("DORY_DATABASE"), arguments[0]);
        try (Connection connection = DriverManager.getConnection(
                url, System.getenv("DORY_USER"), System.getenv("DORY_PASSWORD"))) {
            write(connection);
            read(connection);
            describe(connection);
        }
    }

    private static void print(Object... cells) {
        StringJoiner line = new StringJoiner("\t");
        for (Object cell : cells) {
            line.add(Objects.toString(cell, "NULL"));
        }
        System.out.println(line);
    }

    /** Prints the named columns, or all of them. */
    private static void printRows(String fact, ResultSet rows, String... names)
            throws SQLException {
        try (rows) {
            int count = names.length > 0 ? names.length : rows.getMetaData().getColumnCount();
            while (rows.next()) {
                Object[] cells = new Object[1 + count];
                cells[0] = fact;
                for (int index = 1; index <= count; index++) {
                    cells[index] = rows.getString(
                            names.length > 0 ? rows.findColumn(names[index - 1]) : index);
                }
                print(cells);
            }
        }
    }

    private static void write(Connection connection) throws SQLException {
        String sql = "INSERT INTO sample VALUES (?" + ", ?".repeat(SAMPLE.length - 1) + ")";
        connection.setAutoCommit(false);
        try (PreparedStatement insert = connection.prepareStatement(sql)) {
            for (int index = 0; index < SAMPLE.length; index++) {
                insert.setObject(index + 1, SAMPLE[index]);
            }
            insert.addBatch();
            for (int index = 0; index < SAMPLE.length; index++) {
                insert.setObject(index + 1, index == 0 ? 2 : null);
            }
            insert.addBatch();
            insert.executeBatch();
        }
        connection.commit();
        connection.setAutoCommit(true);
    }

    private static void read(Connection connection) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(
                "SELECT * FROM sample WHERE k >= ? ORDER BY k LIMIT ?")) {
            print("is_on_server", query.getClass().getSimpleName().startsWith("Server"));
            query.setInt(1, 1);
            query.setInt(2, 5);
            printRows("prepared", query.executeQuery());
        }
        try (Statement statement = connection.createStatement()) {
            statement.setMaxRows(5);
            printRows("text", statement.executeQuery("SELECT * FROM sample ORDER BY k"));
            try {
                statement.executeQuery("SELECT * FROM absent");
            } catch (SQLException error) {
                print("error", error.getErrorCode(), error.getSQLState());
            }
        }
    }

    private static void describe(Connection connection) throws SQLException {
        DatabaseMetaData catalog = connection.getMetaData();
        String database = connection.getCatalog();
        printRows("catalog", catalog.getCatalogs());
        printRows("table", catalog.getTables(database, null, "%", null), "TABLE_NAME",
                "TABLE_TYPE");
        printRows("column", catalog.getColumns(database, null, "sample", "%"), "COLUMN_NAME",
                "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE");
        printRows("key", catalog.getPrimaryKeys(database, null, "sample"));
        printRows("index", catalog.getIndexInfo(database, null, "sample", false, false));
        printRows("reference", catalog.getImportedKeys(database, null, "sample"));
        printRows("function", catalog.getFunctions(database, null, "%"));
        printRows("procedure", catalog.getProcedures(database, null, "%"));
        try (PreparedStatement query =
                connection.prepareStatement("SELECT money AS price FROM sample s")) {
            ResultSetMetaData column = query.getMetaData();
            print("result_column", column.getCatalogName(1), column.getTableName(1),
                    column.getColumnName(1), column.getColumnLabel(1), column.getColumnTypeName(1),
                    column.getPrecision(1), column.getScale(1));
        }
    }
}
