#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "support/check.h"
#include "support/random.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char *const STATEMENTS[] = {
    "WITH w (a) AS (SELECT 1 UNION ALL VALUES (2)) SELECT DISTINCT t.*, `a``b` AS 'x', -1.5e3, "
    "CASE k WHEN 1 THEN 'it''s' ELSE \"q\\n\" END, CAST(d AS DECIMAL(9, 2)), d + INTERVAL 1 DAY "
    "FROM db.t LEFT JOIN (w, numbers(\"number\" = \"3\") n) USING (a) /* note */ "
    "WHERE k NOT IN (SELECT 1) AND s LIKE 'a%' OR @@global.x >= ALL (SELECT @y) -- rest\n"
    "GROUP BY 1 HAVING count(DISTINCT k) > 0 ORDER BY 2 DESC NULLS FIRST LIMIT 1, 2",
    "CREATE TABLE IF NOT EXISTS t (k INT NOT NULL DEFAULT '1' COMMENT 'c', d DATETIME(3)) "
    "DUPLICATE KEY (k) DISTRIBUTED BY HASH (k) BUCKETS 4 PROPERTIES ('a' = 'b')",
    "EXPLAIN ANALYZE INSERT INTO t (k, d) VALUES (x'41', DEFAULT), (NULL, DATE '2024-01-01')",
    "CREATE TABLE t (k BIGINT KEY AUTO_INCREMENT(2), v INT MAX AS (k + 1) DEFAULT -1, INDEX i (k)) "
    "AUTO PARTITION BY RANGE (date_trunc(k, 'day')) (PARTITION a VALUES [('1', NULL), (MAXVALUE)), "
    "FROM (1) TO (-2) INTERVAL 3 DAY, PARTITION b VALUES IN (('x', 1), 2)) ROLLUP (r (k))",
    "ALTER TABLE t ADD COLUMN (a INT, b INT), MODIFY COLUMN c DATE AFTER a, RENAME COLUMN a TO b, "
    "REPLACE PARTITION (p) WITH TEMPORARY PARTITION (q) FORCE, ENABLE FEATURE 'f', SET ('a' = 'b')",
    "CREATE OR REPLACE VIEW v (a COMMENT 'c') AS SELECT /*+ SET_VAR(a = 1) */ 1",
    "RECOVER PARTITION p 7 AS q FROM internal.db.t",
    "SHOW PARTITIONS FROM t WHERE a = 1 ORDER BY b DESC LIMIT 1",
    "SET NAMES utf8mb4, @a = 1, GLOBAL b = ON",
    "SHOW FULL COLUMNS FROM t FROM db LIKE 'k%'",
};

static int create_query(void **state) {
    *state = query_create(NULL, NULL);
    return 0;
}

static int destroy_query(void **state) {
    query_destroy(*state);
    return 0;
}

MUST_CHECK static Status parse(Query *query, const char *sql, const AstStatement **out) {
    Lexer lexer = lexer_over(bytes_of(sql));
    return parse_statement(query, &lexer, out);
}

static void write_tree(const AstExpr *expr, Text *out) {
    static const char *const kinds[AST_ANY + 1] = {
        [AST_COMPARE] = "compare", [AST_AND] = "and",         [AST_OR] = "or", [AST_NOT] = "not",
        [AST_IS_NULL] = "is_null", [AST_BETWEEN] = "between", [AST_IN] = "in", [AST_ANY] = "any",
    };
    text_append(out, kinds[expr->kind] != NULL ? kinds[expr->kind] : expr->name);
    for (size_t index = 0; index < expr->operands.count; index++) {
        text_append(out, index == 0 ? "(" : " ");
        write_tree(expr->operands.items[index], out);
    }
    text_append(out, expr->operands.count > 0 ? ")" : "");
}

static void operators_bind_as_in_mysql(void **state) {
    static const char *const cases[][2] = {
        {"a + b * c - d", "subtract(add(a multiply(b c)) d)"},
        {"a OR b AND NOT c = d OR e", "or(a and(b not(compare(c d))) e)"},
        {"a BETWEEN b AND c AND d", "and(between(a b c) d)"},
        {"a | b & c << d + e", "bitor(a bitand(b bit_shift_left(c add(d e))))"},
        {"-a ^ b * c", "multiply(bitxor(negative(a) b) c)"},
        {"a + b IS NOT NULL", "not(is_null(add(a b)))"},
        {"a NOT IN (b, c) XOR d", "xor(not(in(a b c)) d)"},
        {"a - INTERVAL b + 1 DAY", "days_sub(a add(b 1))"},
        {"a < ALL (SELECT 1)", "not(any(a))"},
    };
    Query *query = *state;
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const AstStatement *statement = NULL;
        assert_ok(
            parse(query, arena_printf(query->arena, "SELECT %s", cases[index][0]), &statement));
        Text tree = {.arena = query->arena};
        write_tree(statement->query->select.items.items[0].expr, &tree);
        assert_string_equal(text_string(&tree), cases[index][1]);
    }
}

static void errors_give_their_position_in_the_whole_text(void **state) {
    Lexer lexer = lexer_over(bytes_of("SELECT ';';\nSELECT a\n  FROM WHERE"));
    const AstStatement *statement = NULL;
    assert_ok(parse_statement(*state, &lexer, &statement));
    assert_true(statement->has_more);
    assert_true(bytes_equal(statement->text, bytes_of("SELECT ';'")));
    assert_int_equal(parse_statement(*state, &lexer, &statement), ER_PARSE);
    assert_non_null(strstr(status_message(), "line 3, column 8 near 'WHERE"));
    assert_int_equal(parse(*state, " /* nothing */ ", &statement), ER_EMPTY_QUERY);
    assert_int_equal(parse(*state, "SELECT 1 FROM t TABLESAMPLE (1 ROWS)", &statement),
                     ER_NOT_SUPPORTED);
}

static const char *repeated(Query *query, const char *lead, const char *piece, const char *tail) {
    Text text = {.arena = query->arena};
    text_append(&text, lead);
    for (size_t count = 0; count < (size_t)AST_DEPTH_MAX * 20; count++) {
        text_append(&text, piece);
    }
    text_append(&text, tail);
    return text_string(&text);
}

static void depth_is_limited_and_length_is_not(void **state) {
    static const char *const deep[] = {"(",        "- ", "NOT ",           "1 + ",
                                       "(SELECT ", "f(", "1 FROM (SELECT "};
    static const char *const flat[] = {"a OR ", "a AND ", "1 UNION ALL SELECT ", "1, "};
    const AstStatement *statement = NULL;
    for (size_t index = 0; index < COUNT_OF(deep); index++) {
        const char *sql = repeated(*state, "SELECT ", deep[index], "1");
        assert_int_equal(parse(*state, sql, &statement), ER_STACK_OVERRUN);
    }
    for (size_t index = 0; index < COUNT_OF(flat); index++) {
        assert_ok(parse(*state, repeated(*state, "SELECT ", flat[index], "1"), &statement));
    }
}

/* The text has an allocation of its own size, so that a sanitizer sees any read past its end. */
static void assert_answers(const char *text, size_t length) {
    char *exact = memcpy(malloc(GREATER(length, 1)), text, length);
    Query *query = query_create(NULL, NULL);
    Lexer lexer = lexer_over(bytes_at(exact, length));
    const AstStatement *statement = NULL;
    status_set_message("%s", "");
    Status status = parse_statement(query, &lexer, &statement);
    assert_true(status == OK ? statement->text.length <= length : status_message()[0] != '\0');
    query_destroy(query);
    free(exact);
}

static void cut_and_damaged_statements_get_an_answer(void **state) {
    uint64_t seed = 1;
    for (size_t index = 0; index < COUNT_OF(STATEMENTS); index++) {
        const char *sql = STATEMENTS[index];
        const AstStatement *statement = NULL;
        assert_ok(parse(*state, sql, &statement));
        size_t length = strlen(sql);
        for (size_t place = 0; place < length; place++) {
            assert_answers(sql, place);
            char *damaged = arena_text(((Query *)*state)->arena, bytes_of(sql));
            damaged[place] = (char)random_below(&seed, 256);
            assert_answers(damaged, length);
        }
    }
}

static void a_statement_is_complete_at_a_bare_semicolon(void **state) {
    (void)state;
    assert_true(sql_is_complete(bytes_of("SELECT ';' ; -- done")));
    assert_false(sql_is_complete(bytes_of("SELECT ';")));
    assert_false(sql_is_complete(bytes_of("SELECT 1 /* ; */")));
    assert_false(sql_is_complete(bytes_of("SELECT 1; /* open")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_mysql),
        cmocka_unit_test(errors_give_their_position_in_the_whole_text),
        cmocka_unit_test(depth_is_limited_and_length_is_not),
        cmocka_unit_test(cut_and_damaged_statements_get_an_answer),
        cmocka_unit_test(a_statement_is_complete_at_a_bare_semicolon),
    };
    return cmocka_run_group_tests(tests, create_query, destroy_query);
}
