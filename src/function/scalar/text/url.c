/* URLs and their parts. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/encoding.h"
#include "function/scalar/text/characters.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Cuts `*text` at the first `mark`, and gives what followed it. Its data is NULL if there is none.
 */
static Bytes cut_at(Bytes *text, char mark) {
    const uint8_t *found = memchr(text->data, mark, text->length);
    if (found == NULL) {
        return (Bytes){0};
    }
    Bytes after = bytes_from(*text, (size_t)(found - text->data) + 1);
    text->length -= after.length + 1;
    return after;
}

/* A part that `url` lacks has no data. */
static Status url_part(Bytes url, Bytes name, Bytes *out) {
    const uint8_t *mark = memmem(url.data, url.length, "://", 3);
    Bytes protocol = bytes_before(url, mark != NULL ? (size_t)(mark - url.data) : 0);
    Bytes authority = bytes_from(url, mark != NULL ? protocol.length + 3 : 0);
    Bytes reference = cut_at(&authority, '#');
    Bytes file = authority;
    Bytes query = cut_at(&authority, '?');
    Bytes path = authority;
    cut_at(&authority, '/');
    Bytes user = authority;
    Bytes host = cut_at(&user, '@');
    if (host.data == NULL) {
        host = authority;
        user.data = NULL;
    }
    Bytes port = host.length > 0 && host.data[0] == '['
                     ? cut_at(&(Bytes){host.data, host.length}, ']')
                     : host;
    port = port.data != NULL ? cut_at(&port, ':') : port;
    host.length -= port.data != NULL ? port.length + 1 : 0;
    const struct {
        const char *name;
        Bytes text;
    } parts[] = {
        {"PROTOCOL", protocol},
        {"AUTHORITY", authority},
        {"USERINFO", user},
        {"HOST", host},
        {"PORT", port},
        {"PATH", bytes_from(path, authority.length)},
        {"FILE", bytes_from(file, authority.length)},
        {"QUERY", query},
        {"REF", reference},
    };
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        if (bytes_equal_text_nocase(name, parts[index].name)) {
            *out = mark != NULL ? parts[index].text : (Bytes){0};
            return OK;
        }
    }
    return fail(ER_WRONG_ARGUMENTS,
                "A URL has no part '%.*s': use PROTOCOL, AUTHORITY, USERINFO, HOST, PORT, PATH, "
                "FILE, QUERY or REF",
                BYTES_FORMAT(name));
}

static Status eval_parse_url(Call *call) {
    EACH_ROW (row, call) {
        Bytes part;
        TRY(url_part(call_text(call, 0, row), call_text(call, 1, row), &part));
        if (part.data != NULL) {
            call_put_part(call, row, part);
        } else {
            call_put_null(call, row);
        }
    }
    return OK;
}

static Status each_protocol(Call *call, size_t row) {
    Bytes protocol;
    TRY(url_part(call_text(call, 0, row), bytes_of("PROTOCOL"), &protocol));
    return call_put_copy(call, row, protocol);
}

static Status each_parameter(Call *call, size_t row) {
    Bytes url = call_text(call, 0, row);
    cut_at(&url, '#');
    for (Bytes rest = cut_at(&url, '?'); rest.data != NULL;) {
        Bytes name = rest;
        rest = cut_at(&name, '&');
        Bytes value = cut_at(&name, '=');
        if (bytes_equal(name, call_text(call, 1, row))) {
            return call_put_copy(call, row, value);
        }
    }
    return call_put_packed(call, row);
}

/* Unlike url_part(), this does without a protocol. A name with no dot is no host. */
static Bytes host_of(Bytes url) {
    const uint8_t *mark = memmem(url.data, url.length, "//", 2);
    const uint8_t *slash = memchr(url.data, '/', url.length);
    Bytes host = bytes_from(url, mark != NULL && mark == slash ? (size_t)(mark - url.data) + 2 : 0);
    cut_at(&host, '#');
    cut_at(&host, '?');
    cut_at(&host, '/');
    Bytes after_user = cut_at(&(Bytes){host.data, host.length}, '@');
    host = after_user.data != NULL ? after_user : host;
    cut_at(&host, ':');
    return bytes_before(host, memchr(host.data, '.', host.length) != NULL ? host.length : 0);
}

/* Where the label that ends at `end` starts. */
static size_t label_start(Bytes host, size_t end) {
    const uint8_t *dot = memrchr(host.data, '.', end);
    return dot != NULL ? (size_t)(dot - host.data) + 1 : 0;
}

/* The host from the label that its owner chose: the last but one, or the one before a `co`. */
static Bytes significant_part(Bytes host) {
    static const char *const suffixes[] = {"com", "net", "org", "co", "edu", "gov", "mil"};
    size_t last = label_start(host, host.length);
    size_t start = last > 0 ? label_start(host, last - 1) : 0;
    for (size_t index = 0; start > 0 && index < COUNT_OF(suffixes); index++) {
        if (bytes_equal(bytes_from(bytes_before(host, last - 1), start),
                        bytes_of(suffixes[index]))) {
            return bytes_from(host, label_start(host, start - 1));
        }
    }
    return bytes_from(host, start);
}

typedef enum HostPart {
    HOST_WHOLE,
    HOST_WITHOUT_WWW,
    HOST_LAST_LABEL,
    HOST_SIGNIFICANT_PART,
    HOST_SIGNIFICANT_LABEL,
} HostPart;

static Status eval_host(Call *call) {
    HostPart part = (HostPart)call->function->option;
    EACH_ROW (row, call) {
        Bytes host = host_of(call_text(call, 0, row));
        if (part == HOST_WITHOUT_WWW && host.length > 4 && memcmp(host.data, "www.", 4) == 0) {
            host = bytes_from(host, 4);
        } else if (part == HOST_LAST_LABEL) {
            host = bytes_from(host, label_start(host, host.length));
        } else if (part >= HOST_SIGNIFICANT_PART) {
            host = significant_part(host);
        }
        if (part == HOST_SIGNIFICANT_LABEL) {
            cut_at(&host, '.');
        }
        call_put_part(call, row, host);
    }
    return OK;
}

static Status each_encode(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    uint8_t *out = NULL;
    TRY(call_reserve(call, (UInt128)text.length * 3, &out));
    for (size_t index = 0; index < text.length; index++) {
        uint8_t byte = text.data[index];
        if (isalnum(byte) || (byte != 0 && strchr("-_.~ ", byte) != NULL)) {
            *out++ = byte == ' ' ? '+' : byte;
        } else {
            *out++ = '%';
            out = encode_hex(bytes_at(&byte, 1), true, out);
        }
    }
    call_put_written(call, row, out);
    return OK;
}

static int hex_digit_value(uint8_t digit) {
    return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

static Status each_decode(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    uint8_t *out = NULL;
    TRY(call_reserve(call, text.length, &out));
    for (size_t index = 0; index < text.length; index++) {
        const uint8_t *next = text.data + index;
        if (*next != '%') {
            *out++ = *next == '+' ? ' ' : *next;
        } else if (index + 2 < text.length && isxdigit(next[1]) && isxdigit(next[2])) {
            *out++ = (uint8_t)((hex_digit_value(next[1]) * 16) + hex_digit_value(next[2]));
            index += 2;
        } else {
            return fail(ER_WRONG_VALUE, "In a URL, two hexadecimal digits must follow each %%");
        }
    }
    call_put_written(call, row, out);
    return OK;
}

#define HOST(part) .takes = {TAKES_TEXT}, .option = (part), .eval = eval_host

const FunctionDef url_functions[] = {
    {.name = "parse_url",
     .help = "A part of a URL, such as HOST, PATH or QUERY.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .adds_nulls = true,
     .eval = eval_parse_url},
    {.name = "protocol",
     .help = "What comes before `://`.",
     .takes = {TAKES_TEXT},
     .each = each_protocol},
    {.name = "extract_url_parameter",
     .help = "The value of a parameter of the query, or empty.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .each = each_parameter},
    {.name = "domain", .help = "The host, or empty.", HOST(HOST_WHOLE)},
    {.name = "domain_without_www",
     .help = "The host without a leading `www.`.",
     HOST(HOST_WITHOUT_WWW)},
    {.name = "top_level_domain", .help = "The last label of the host.", HOST(HOST_LAST_LABEL)},
    {.name = "first_significant_subdomain",
     .help = "The `shop` of `www.shop.com` or `www.shop.co.uk`.",
     HOST(HOST_SIGNIFICANT_LABEL)},
    {.name = "cut_to_first_significant_subdomain",
     .help = "The host from that label on.",
     HOST(HOST_SIGNIFICANT_PART)},
    {.name = "url_encode",
     .help = "With `%` escapes, and `+` for a space.",
     .takes = {TAKES_TEXT},
     .each = each_encode},
    {.name = "url_decode",
     .help = "With those escapes undone.",
     .takes = {TAKES_TEXT},
     .each = each_decode},
    {0},
};
