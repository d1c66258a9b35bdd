#include "cli/shell/completion.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "cli/backend.h"
#include "cli/shell/lookup.h"
#include "sql/lexer.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char keywords[] =
    "ADMIN AGGREGATE ALL ALTER ANALYZE AND ARRAY AS ASC AUTO BACKENDS BACKUP BEGIN BETWEEN BIGINT "
    "BITMAP BOOLEAN BUCKETS BY CASE CAST CATALOG CATALOGS COLUMN COLUMNS COMMENT COMMIT COMPACT "
    "CONFIG CREATE CROSS CUBE DATABASE DATABASES DATE DATETIME DECIMAL DEFAULT DELETE DESC "
    "DESCRIBE "
    "DISTINCT DISTRIBUTED DOUBLE DROP DUPLICATE ELSE END EXCEPT EXISTS EXPLAIN FALSE FLOAT "
    "FOLLOWING "
    "FROM FRONTEND FULL GLOBAL GRANT GROUP GROUPING HASH HAVING IDENTIFIED IN INNER INSERT INT "
    "INTERSECT INTERVAL INTO IS JOIN JSON KEY KILL LARGEINT LATERAL LEFT LIKE LIMIT LOAD "
    "MATERIALIZED NOT NULL OFFSET ON OR ORDER OUTER OUTFILE OVER OVERWRITE PARTITION PARTITIONS "
    "PAUSE "
    "PRECEDING PROCESSLIST PROPERTIES QUALIFY RANGE RECOVER RECURSIVE REFRESH RENAME REPLACE "
    "REPOSITORY RESTORE RESUME REVOKE RIGHT ROLLBACK ROLLUP ROUTINE ROWS SELECT SET SHOW SMALLINT "
    "SNAPSHOT STATUS STOP STRING SWITCH TABLE TABLES THEN TINYINT TRUE TRUNCATE UNBOUNDED UNION "
    "UNIQUE UPDATE USE USER USING VALUES VARCHAR VARIABLES VIEW WARNINGS WHEN WHERE WINDOW WITH";

typedef struct Completer {
    const Backend *backend;
    Arena *arena;
    Bytes typed;
    Words matches;
} Completer;

/* What stands before the word. */
typedef struct Place {
    Token previous;  /* Before the qualifier, if there is one. */
    Bytes qualifier; /* Such as `catalog.database`, without its last dot; or empty. */
    bool is_in_quotes;
} Place;

static bool is_any_of(const Token *token, const char *words) {
    size_t length = strlen(token->spelling);
    for (const char *word = words; *word != '\0'; word += strspn(word, " ")) {
        if (strcspn(word, " ") == length && strncmp(word, token->spelling, length) == 0) {
            return true;
        }
        word += strcspn(word, " ");
    }
    return false;
}

static bool leads_to_table(const Token *token) {
    return is_any_of(token, "FROM JOIN INTO TABLE UPDATE VIEW DESCRIBE DESC TRUNCATE");
}

static bool is_name(const Token *token) {
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

/* From `*token` on, reads names with dots between them. Leaves `*token` at what follows. */
static Bytes read_dotted_name(Lexer *lexer, Token *token) {
    Bytes name = bytes_at(token->text.data, 0);
    for (bool wants_name = true; wants_name ? is_name(token) : token->spelling[0] == '.';
         wants_name = !wants_name) {
        name.length = (size_t)(token->text.data - name.data) + token->text.length;
        *token = lexer_next(lexer);
    }
    return name;
}

static Place find_place(Bytes before) {
    Place place = {0};
    Lexer lexer = lexer_over(before);
    Token token = lexer_next(&lexer);
    while (token.kind != TOKEN_END) {
        Token first = token;
        Bytes name = read_dotted_name(&lexer, &token);
        if (name.length == 0) {
            token = lexer_next(&lexer);
        } else if (token.kind == TOKEN_END && name.data[name.length - 1] == '.') {
            place.qualifier = bytes_at(name.data, name.length - 1);
            break;
        }
        place.previous = first;
        place.is_in_quotes = first.kind == TOKEN_UNCLOSED;
    }
    return place;
}

static bool begins_as_typed(const Completer *completer, const char *word) {
    return strncasecmp(word, (const char *)completer->typed.data, completer->typed.length) == 0;
}

static void offer_keywords(Completer *completer) {
    bool is_lower = islower(completer->typed.data[0]);
    for (const char *next = keywords; *next != '\0'; next += strspn(next, " ")) {
        char *word = arena_text(completer->arena, bytes_at(next, strcspn(next, " ")));
        next += strlen(word);
        for (char *letter = word; is_lower && *letter != '\0'; letter++) {
            *letter = (char)tolower(*letter);
        }
        if (begins_as_typed(completer, word)) {
            LIST_PUSH(completer->arena, &completer->matches, word);
        }
    }
}

/* `subject` may be empty. Returns whether the listing had any rows. */
static bool offer_names(Completer *completer, const char *listing, Bytes subject) {
    Arena *arena = completer->arena;
    const char *sql = subject.length > 0
                          ? arena_printf(arena, "SHOW %s FROM %.*s", listing, BYTES_FORMAT(subject))
                          : arena_printf(arena, "SHOW %s", listing);
    Words names = {0};
    lookup_column(completer->backend, sql, 0, arena, &names);
    bool are_functions = strstr(listing, "FUNCTIONS") != NULL;
    LIST_EACH (name, &names) {
        if (begins_as_typed(completer, *name)) {
            LIST_PUSH(arena, &completer->matches,
                      are_functions ? *name : name_as_written(*name, arena));
        }
    }
    return names.count > 0;
}

/* Of the tables that the statement names, also after the cursor. */
static void offer_columns(Completer *completer, Bytes sql) {
    Lexer lexer = lexer_over(sql);
    Token token = lexer_next(&lexer);
    while (token.kind != TOKEN_END) {
        bool is_before_table = leads_to_table(&token);
        token = lexer_next(&lexer);
        Bytes table = is_before_table ? read_dotted_name(&lexer, &token) : (Bytes){0};
        if (table.length > 0) {
            offer_names(completer, "COLUMNS", table);
        }
    }
}

static void offer_all(Completer *completer, Place place, Bytes sql) {
    const Bytes none = {0};
    bool wants_table = leads_to_table(&place.previous);
    if (place.qualifier.length > 0) {
        bool is_place = offer_names(completer, "TABLES", place.qualifier) ||
                        offer_names(completer, "DATABASES", place.qualifier);
        if (!is_place && !wants_table && !offer_names(completer, "COLUMNS", place.qualifier)) {
            offer_columns(completer, sql);
        }
        return;
    }
    if (wants_table || is_any_of(&place.previous, "USE DATABASE")) {
        offer_names(completer, "DATABASES", none);
    }
    if (wants_table) {
        offer_names(completer, "TABLES", none);
    }
    bool is_of_verbs = place.previous.kind == TOKEN_END ||
                       is_any_of(&place.previous, "; SHOW CREATE DROP ALTER ADMIN");
    if (completer->matches.count == 0 && !is_of_verbs) {
        offer_columns(completer, sql);
        if (completer->typed.length > 0) {
            offer_names(completer, "BUILTIN FUNCTIONS", none);
        }
    } else if (completer->matches.count > 0) {
        return;
    }
    if (completer->typed.length > 0) {
        offer_keywords(completer);
    }
}

static int order_words(const void *left, const void *right) {
    const char *first = *(const char *const *)left;
    const char *second = *(const char *const *)right;
    int order = strcasecmp(first, second);
    return order != 0 ? order : strcmp(first, second);
}

Words complete_word(const Backend *backend, Bytes sql, size_t start, size_t cursor, Arena *arena) {
    Completer completer = {
        .backend = backend, .arena = arena, .typed = bytes_at(sql.data + start, cursor - start)};
    Place place = find_place(bytes_at(sql.data, start));
    if (!place.is_in_quotes) {
        offer_all(&completer, place, sql);
    }
    Words distinct = {0};
    if (completer.matches.count > 0) {
        qsort((void *)completer.matches.items, completer.matches.count, sizeof(char *),
              order_words);
    }
    LIST_EACH (word, &completer.matches) {
        if (word == completer.matches.items || strcmp(word[-1], *word) != 0) {
            LIST_PUSH(arena, &distinct, *word);
        }
    }
    return distinct;
}
