#include "sql/lexer.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* In strcmp() order. Only words that would make the grammar ambiguous are here. */
static const char *const reserved_words[] = {
    "ALL",   "AND",    "ANTI",    "AS",        "ASC",           "BETWEEN",   "BY",
    "CASE",  "CREATE", "CROSS",   "DEFAULT",   "DESC",          "DISTINCT",  "DIV",
    "ELSE",  "EXCEPT", "EXISTS",  "FALSE",     "FOR",           "FROM",      "FULL",
    "GROUP", "HAVING", "IN",      "INNER",     "INSERT",        "INTERSECT", "INTERVAL",
    "INTO",  "IS",     "JOIN",    "LATERAL",   "LEFT",          "LIKE",      "LIMIT",
    "MINUS", "MOD",    "NATURAL", "NOT",       "NULL",          "ON",        "OR",
    "ORDER", "OUTER",  "OVER",    "PARTITION", "QUALIFY",       "REGEXP",    "RIGHT",
    "RLIKE", "SELECT", "SEMI",    "SET",       "STRAIGHT_JOIN", "TABLE",     "TABLESAMPLE",
    "THEN",  "TRUE",   "UNION",   "USING",     "VALUES",        "WHEN",      "WHERE",
    "WITH",  "XOR",
};

/* Longer ones come before their prefixes. */
static const char *const long_symbols[] = {
    "<=>", "->>", "->", "<=", ">=", "<>", "!=", "<<", ">>", "||", "&&", ":=", "@@"};

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(uint8_t byte) {
    uint8_t lower = byte | 0x20;
    return (lower >= 'a' && lower <= 'z') || is_digit(byte) || byte == '_' || byte == '$' ||
           byte >= 0x80;
}

static int hex_digit(uint8_t byte) {
    uint8_t lower = byte | 0x20;
    if (lower >= 'a' && lower <= 'f') {
        return lower - 'a' + 10;
    }
    return is_digit(byte) ? byte - '0' : -1;
}

static bool at_end(const Lexer *lexer) {
    return lexer->offset >= lexer->text.length;
}

/* Zero past the end. */
static uint8_t peek(const Lexer *lexer, size_t distance) {
    size_t offset = lexer->offset + distance;
    return offset < lexer->text.length ? lexer->text.data[offset] : 0;
}

static bool looks_at(const Lexer *lexer, const char *text) {
    for (size_t index = 0; text[index] != 0; index++) {
        if (peek(lexer, index) != (uint8_t)text[index]) {
            return false;
        }
    }
    return true;
}

static void step(Lexer *lexer) {
    if (lexer->text.data[lexer->offset++] == '\n') {
        lexer->line++;
        lexer->line_offset = lexer->offset;
    }
}

static void skip_while(Lexer *lexer, bool (*test)(uint8_t byte)) {
    while (test(peek(lexer, 0))) {
        lexer->offset++;
    }
}

/* Leaves the lexer alone if the comment never ends. */
static bool skip_block_comment(Lexer *lexer) {
    Lexer ahead = *lexer;
    ahead.offset += 2;
    while (!looks_at(&ahead, "*/")) {
        if (at_end(&ahead)) {
            return false;
        }
        step(&ahead);
    }
    ahead.offset += 2;
    *lexer = ahead;
    return true;
}

/* What a versioned comment holds is SQL, so only its two ends are skipped. Unlike MySQL, Doris
 * needs no space after the two dashes of a comment. */
static void skip_spaces_and_comments(Lexer *lexer) {
    for (;;) {
        uint8_t byte = peek(lexer, 0);
        if (byte == ' ' || (byte >= '\t' && byte <= '\r')) {
            step(lexer);
        } else if (byte == '#' || looks_at(lexer, "--")) {
            while (!at_end(lexer) && peek(lexer, 0) != '\n') {
                lexer->offset++;
            }
        } else if (looks_at(lexer, "/*!")) {
            lexer->offset += 3;
            skip_while(lexer, is_digit);
            lexer->in_versioned_comment = true;
        } else if (lexer->in_versioned_comment && looks_at(lexer, "*/")) {
            lexer->offset += 2;
            lexer->in_versioned_comment = false;
        } else if (!looks_at(lexer, "/*") || !skip_block_comment(lexer)) {
            return;
        }
    }
}

static TokenKind scan_quoted(Lexer *lexer) {
    uint8_t quote = peek(lexer, 0);
    lexer->offset++;
    while (!at_end(lexer)) {
        uint8_t byte = peek(lexer, 0);
        step(lexer);
        if (byte == quote && peek(lexer, 0) != quote) {
            return quote == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
        }
        bool escapes = byte == quote || (byte == '\\' && quote != '`');
        if (escapes && !at_end(lexer)) {
            step(lexer);
        }
    }
    return TOKEN_UNCLOSED;
}

/* Digits followed by a letter start a name, as in `1st`. */
static TokenKind scan_number(Lexer *lexer) {
    skip_while(lexer, is_digit);
    bool is_whole = peek(lexer, 0) != '.';
    if (!is_whole) {
        lexer->offset++;
        skip_while(lexer, is_digit);
    }
    size_t sign_length = peek(lexer, 1) == '+' || peek(lexer, 1) == '-' ? 1 : 0;
    if ((peek(lexer, 0) | 0x20) == 'e' && is_digit(peek(lexer, 1 + sign_length))) {
        lexer->offset += 1 + sign_length;
        skip_while(lexer, is_digit);
    } else if (is_whole && is_word_byte(peek(lexer, 0))) {
        skip_while(lexer, is_word_byte);
        return TOKEN_WORD;
    }
    return TOKEN_NUMBER;
}

static bool scan_hex_string(Lexer *lexer) {
    if ((peek(lexer, 0) | 0x20) != 'x' || peek(lexer, 1) != '\'') {
        return false;
    }
    size_t length = 2;
    while (hex_digit(peek(lexer, length)) >= 0) {
        length++;
    }
    if (peek(lexer, length) != '\'' || length % 2 != 0) {
        return false;
    }
    lexer->offset += length + 1;
    return true;
}

static TokenKind scan_symbol(Lexer *lexer) {
    for (size_t index = 0; index < COUNT_OF(long_symbols); index++) {
        if (looks_at(lexer, long_symbols[index])) {
            lexer->offset += strlen(long_symbols[index]);
            return TOKEN_SYMBOL;
        }
    }
    lexer->offset++;
    return TOKEN_SYMBOL;
}

static TokenKind scan(Lexer *lexer, bool touches_name) {
    uint8_t byte = peek(lexer, 0);
    if (at_end(lexer)) {
        return lexer->in_versioned_comment ? TOKEN_UNCLOSED : TOKEN_END;
    }
    if (looks_at(lexer, "/*")) {
        lexer->offset = lexer->text.length;
        return TOKEN_UNCLOSED;
    }
    if (byte == '\'' || byte == '"' || byte == '`') {
        return scan_quoted(lexer);
    }
    if (is_digit(byte) || (byte == '.' && is_digit(peek(lexer, 1)) && !touches_name)) {
        return scan_number(lexer);
    }
    if (scan_hex_string(lexer)) {
        return TOKEN_HEX_STRING;
    }
    if (is_word_byte(byte)) {
        skip_while(lexer, is_word_byte);
        return TOKEN_WORD;
    }
    return scan_symbol(lexer);
}

Lexer lexer_over(Bytes text) {
    return (Lexer){.text = text, .line = 1};
}

Token lexer_next(Lexer *lexer) {
    size_t previous_end = lexer->offset;
    skip_spaces_and_comments(lexer);
    size_t start = lexer->offset;
    Token token = {.position = {lexer->line, (uint32_t)(start - lexer->line_offset) + 1}};
    token.kind = scan(lexer, lexer->follows_name && start == previous_end);
    token.text = bytes_at(lexer->text.data + start, lexer->offset - start);
    lexer->follows_name = token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME;
    if (token.kind == TOKEN_UNCLOSED) {
        lexer->in_versioned_comment = false;
    }
    bool is_spelled = token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL;
    if (is_spelled && token.text.length < TOKEN_SPELLING_BYTES) {
        for (size_t index = 0; index < token.text.length; index++) {
            uint8_t byte = token.text.data[index];
            token.spelling[index] = (char)(byte >= 'a' && byte <= 'z' ? byte - 0x20 : byte);
        }
    }
    return token;
}

static uint8_t unescape(uint8_t byte) {
    switch (byte) {
    case '0':
        return 0;
    case 'b':
        return '\b';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case 'Z':
        return 0x1a;
    default:
        return byte;
    }
}

/* `\%` and `\_` keep their backslash, for LIKE. */
static size_t unquote(Bytes text, uint8_t *out) {
    uint8_t quote = text.data[0];
    size_t length = 0;
    for (size_t index = 1; index + 1 < text.length; index++) {
        uint8_t byte = text.data[index];
        uint8_t next = text.data[index + 1];
        if (byte == quote) {
            index++;
        } else if (byte == '\\' && quote != '`' && next != '%' && next != '_') {
            byte = unescape(next);
            index++;
        }
        out[length++] = byte;
    }
    return length;
}

Bytes token_value(const Token *token, Arena *arena) {
    Bytes text = token->text;
    uint8_t *value = (uint8_t *)arena_text(arena, text);
    size_t length = text.length;
    if (token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED_NAME) {
        length = unquote(text, value);
    } else if (token->kind == TOKEN_HEX_STRING) {
        length = (text.length - 3) / 2;
        for (size_t index = 0; index < length; index++) {
            const uint8_t *pair = &text.data[2 + (index * 2)];
            value[index] = (uint8_t)((hex_digit(pair[0]) * 16) + hex_digit(pair[1]));
        }
    }
    value[length] = 0;
    return bytes_at(value, length);
}

static int compare_with_word(const void *spelling, const void *word) {
    return strcmp(spelling, *(const char *const *)word);
}

bool token_is_reserved(const Token *token) {
    return token->kind == TOKEN_WORD &&
           bsearch(token->spelling, reserved_words, COUNT_OF(reserved_words),
                   sizeof reserved_words[0], compare_with_word) != NULL;
}

bool sql_is_complete(Bytes text) {
    Lexer lexer = lexer_over(text);
    bool is_complete = false;
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
        is_complete = token.spelling[0] == ';';
    }
    return is_complete;
}
