#include "sql/secrets.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "sql/lexer.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/* The first three are what the names of a store's secrets have in them. The last counts only after
 * CREATE or ALTER. */
static const char *const CUES[] = {"secret",   "session_token", "aws_token",  "identified",
                                   "password", "sasl.",         "ssl.",       "aws.",
                                   "jdbc_url", "token",         "credential", "catalog"};

enum {
    STORE_CUE_COUNT = 3
};

static bool mentions(Bytes text, size_t cue_count) {
    for (size_t offset = 0; offset < text.length; offset++) {
        for (size_t index = 0; index < cue_count; index++) {
            size_t length = strlen(CUES[index]);
            if ((text.data[offset] | ('a' - 'A')) == CUES[index][0] &&
                length <= text.length - offset &&
                strncasecmp((const char *)text.data + offset, CUES[index], length) == 0) {
                return true;
            }
        }
    }
    return false;
}

static bool mentions_secret(Bytes text) {
    return mentions(text, COUNT_OF(CUES) - 1);
}

/* A copy in the making, with some tokens masked. */
typedef struct Masker {
    Bytes sql;
    Text safe;
    size_t copied_bytes;
} Masker;

static void copy_up_to(Masker *masker, size_t end) {
    text_append_bytes(&masker->safe, bytes_at(masker->sql.data + masker->copied_bytes,
                                              end - masker->copied_bytes));
}

static void mask(Masker *masker, const Token *token) {
    size_t start = (size_t)(token->text.data - masker->sql.data);
    copy_up_to(masker, start);
    text_append(&masker->safe, "'***'");
    masker->copied_bytes = start + token->text.length;
}

static Bytes masked_text(Masker *masker) {
    if (masker->copied_bytes == 0) {
        return masker->sql;
    }
    copy_up_to(masker, masker->sql.length);
    return bytes_at(masker->safe.data, masker->safe.length);
}

static bool is_quoted(const Token *token) {
    return token->kind == TOKEN_STRING || token->kind == TOKEN_HEX_STRING ||
           token->kind == TOKEN_UNCLOSED;
}

static bool is_defining(const Token *token) {
    return bytes_equal_text_nocase(token->text, "CREATE") ||
           bytes_equal_text_nocase(token->text, "ALTER");
}

static bool is_one_of(const Token *token, const char *const *spellings) {
    while (*spellings != NULL && strcmp(*spellings, token->spelling) != 0) {
        spellings++;
    }
    return *spellings != NULL;
}

#define IS_ONE_OF(token, ...) is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

/* A name such as `tokens`, whose only cues are the beginnings of other words. */
static bool is_lookalike(const Token *token) {
    static const char *const words[] = {"tokens", "tokeniz", "tokenis", "secretar"};
    Bytes text = token->text;
    size_t start = 0;
    for (size_t offset = 0; offset < text.length; offset++) {
        for (size_t index = 0; index < COUNT_OF(words); index++) {
            Bytes word =
                bytes_at(text.data + offset, LESSER(strlen(words[index]), text.length - offset));
            if (!bytes_equal_text_nocase(word, words[index])) {
                continue;
            }
            /* What follows may share a letter with it, as in `tokensecret`. */
            if (mentions_secret(bytes_at(text.data + start, offset - start))) {
                return false;
            }
            start = offset + 1;
        }
    }
    return !is_quoted(token) && !mentions_secret(bytes_at(text.data + start, text.length - start));
}

static bool is_given_text(Lexer rest) {
    Token sign = lexer_next(&rest);
    Token value = lexer_next(&rest);
    return IS_ONE_OF(&sign, "=", ":=") && is_quoted(&value);
}

/* It has no room for a name and a value, as a URL or a quoted statement has. */
static bool is_one_word(const Token *token) {
    size_t quote_bytes = token->kind != TOKEN_WORD;
    for (size_t offset = quote_bytes; offset + quote_bytes < token->text.length; offset++) {
        uint8_t byte = token->text.data[offset];
        if (byte < 0x80 && !isalnum(byte) && byte != '_' && byte != '-' && byte != '.') {
            return false;
        }
    }
    return token->kind != TOKEN_UNCLOSED;
}

/* Whether the token only names an account, or what is granted or dropped. An audit needs those,
 * and whoever chose the name must not be able to hide them. */
static bool is_subject(const Token *verb, const Token *previous, const Token *token, Lexer rest) {
    Token next = lexer_next(&rest);
    bool is_last = next.kind == TOKEN_END || IS_ONE_OF(&next, ";");
    if (IS_ONE_OF(verb, "GRANT", "REVOKE", "DROP")) {
        return is_one_word(token) &&
               (is_last || IS_ONE_OF(&next, ".", ",", ")", "@", "TO", "FROM", "ON", "FORCE"));
    }
    return is_defining(verb) && IS_ONE_OF(previous, "USER", "ROLE", "EXISTS") &&
           is_one_word(token) && (is_last || IS_ONE_OF(&next, "@", "IDENTIFIED"));
}

/* From the first cue on, every string goes. So does whatever follows IDENTIFIED BY, PASSWORD( or a
 * cue and `=`, in case it has no quotes. A catalog takes properties of any name, so its definition
 * is a cue in itself. */
Bytes sql_without_secrets(Arena *arena, Bytes sql) {
    if (!mentions(sql, COUNT_OF(CUES))) {
        return sql;
    }
    Masker masker = {.sql = sql, .safe.arena = arena};
    bool has_cue = false;
    bool expects_secret = false;
    bool follows_cue = false;
    Token verb = {0};
    Token previous = {0};
    Lexer lexer = lexer_over(sql);
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
        verb = previous.kind == TOKEN_END || IS_ONE_OF(&previous, ";") ? token : verb;
        bool is_cue = mentions_secret(token.text) &&
                      (!is_lookalike(&token) || is_given_text(lexer)) &&
                      !is_subject(&verb, &previous, &token, lexer);
        has_cue |=
            is_cue || (is_defining(&previous) && bytes_equal_text_nocase(token.text, "CATALOG"));
        if ((has_cue && is_quoted(&token)) ||
            (expects_secret && strcmp(token.spelling, "PASSWORD") != 0)) {
            mask(&masker, &token);
        }
        if (token.kind == TOKEN_UNCLOSED) {
            break;
        }
        expects_secret = follows_cue && (strcmp(token.spelling, "BY") == 0 ||
                                         token.spelling[0] == '(' || token.spelling[0] == '=');
        follows_cue = is_cue;
        previous = token;
    }
    return masked_text(&masker);
}

const char *query_without_secrets(Arena *arena, const char *query) {
    Masker masker = {.sql = bytes_of(query), .safe.arena = arena};
    if (!mentions(masker.sql, STORE_CUE_COUNT)) {
        return query;
    }
    bool follows_name = false;
    bool is_in_call = false;
    bool is_value = false;
    bool is_secret = false;
    Lexer lexer = lexer_over(masker.sql);
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
        if (token.kind == TOKEN_SYMBOL) {
            is_in_call =
                is_in_call ? token.spelling[0] != ')' : follows_name && token.spelling[0] == '(';
            is_value = token.spelling[0] == '=';
        } else if (!is_value) {
            is_secret = mentions(token.text, STORE_CUE_COUNT);
        } else if (is_in_call && is_secret) {
            mask(&masker, &token);
        }
        follows_name = bytes_equal_text_nocase(token.text, "s3") ||
                       bytes_equal_text_nocase(token.text, "`s3`");
    }
    return (const char *)masked_text(&masker).data;
}
