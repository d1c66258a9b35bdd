/* Cuts SQL into tokens by MySQL's rules. It allocates nothing and never fails: what it cannot read
 * becomes a token that no rule of the grammar accepts. A Lexer may be copied, to look ahead. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both count from 1, and columns count bytes. */
typedef struct SourcePosition {
    uint32_t line;
    uint32_t column;
} SourcePosition;

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_HEX_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* A quote or a comment that runs to the end of the text. */
} TokenKind;

enum {
    TOKEN_SPELLING_BYTES = 24
};

typedef struct Token {
    TokenKind kind;
    SourcePosition position;
    Bytes text;
    /* A symbol, or a word in upper case. Empty for other tokens and words too long to be keywords.
     */
    char spelling[TOKEN_SPELLING_BYTES];
} Token;

typedef struct Lexer {
    Bytes text;
    size_t offset;
    size_t line_offset; /* Where the current line starts. */
    uint32_t line;
    bool follows_name; /* So `t.5x` has no fraction in it. */
    bool in_versioned_comment;
} Lexer;

Lexer lexer_over(Bytes text);
Token lexer_next(Lexer *lexer);
/* The token without its quotes and escapes. A zero byte follows it. */
Bytes token_value(const Token *token, Arena *arena);
/* Whether the token is a word that needs backticks to be a name. */
bool token_is_reserved(const Token *token);

/* Whether the last token of `text` is a semicolon, with no quote or comment left open. */
bool sql_is_complete(Bytes text);
