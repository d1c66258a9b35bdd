/* IP addresses as text. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/value.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

enum {
    V4_BYTES = 4,
    V6_BYTES = 16,
};

typedef enum OnBadText {
    GIVES_ERROR,
    GIVES_NULL,
    GIVES_ZERO,
} OnBadText;

/* `length` is zero if the text was no address. */
typedef struct Address {
    uint8_t bytes[V6_BYTES];
    size_t length;
} Address;

static Address parse_address(Bytes text) {
    Address address = {0};
    char copy[INET6_ADDRSTRLEN] = "";
    if (text.length < sizeof copy && memchr(text.data, '\0', text.length) == NULL) {
        memcpy(copy, text.data, text.length);
    }
    bool is_v6 = strchr(copy, ':') != NULL;
    if (inet_pton(is_v6 ? AF_INET6 : AF_INET, copy, address.bytes) == 1) {
        address.length = is_v6 ? V6_BYTES : V4_BYTES;
    }
    return address;
}

MUST_CHECK static Status refuse_address(Bytes text) {
    return fail(ER_WRONG_VALUE, "'%.*s' is not an IP address of the right kind",
                BYTES_FORMAT(text));
}

static Status each_is_address(Call *call, size_t row) {
    size_t length = parse_address(call_text(call, 0, row)).length;
    return call_give_integer(call, row, length == (size_t)call->function->option);
}

/* A number is an IPv4 address, and 16 bytes an IPv6 one, into which an IPv4 one is mapped. */
static Status each_to_number(Call *call, size_t row) {
    Address address = parse_address(call_text(call, 0, row));
    bool is_v6 = type_is_text(call->function->result);
    if (address.length == 0 || (address.length == V6_BYTES && !is_v6)) {
        if (call->function->option != GIVES_ZERO) {
            return call->function->option == GIVES_NULL ? call_give_null(call, row)
                                                        : refuse_address(call_text(call, 0, row));
        }
        address = (Address){.length = V6_BYTES};
    }
    if (!is_v6) {
        return call_give_integer(call, row, ntohl(load_u32(address.bytes)));
    }
    uint8_t wide[V6_BYTES] = {[10] = UINT8_MAX, [11] = UINT8_MAX};
    memcpy(wide + V6_BYTES - address.length, address.bytes, address.length);
    return call_put_copy(call, row, bytes_at(wide, sizeof wide));
}

static Status each_to_text(Call *call, size_t row) {
    Value value = call_value(call, 0, row);
    bool is_v6 = type_is_text(call_type(call, 0));
    if (is_v6 ? value.text.length != V6_BYTES : value.integer != (uint32_t)value.integer) {
        return call_give_null(call, row);
    }
    uint32_t word = htonl((uint32_t)value.integer);
    char text[INET6_ADDRSTRLEN];
    inet_ntop(is_v6 ? AF_INET6 : AF_INET, is_v6 ? (const void *)value.text.data : &word, text,
              sizeof text);
    return call_put_copy(call, row, bytes_of(text));
}

static Status each_in_range(Call *call, size_t row) {
    Bytes range = call_text(call, 1, row);
    const uint8_t *slash = memchr(range.data, '/', range.length);
    size_t split = slash != NULL ? (size_t)(slash - range.data) : 0;
    Address address = parse_address(call_text(call, 0, row));
    Address network = parse_address(bytes_at(range.data, split));
    Int128 bits = 0;
    if (network.length == 0 ||
        !parse_integer(bytes_at(range.data + split + 1, range.length - split - 1), false, &bits) ||
        bits < 0 || bits > (Int128)network.length * 8) {
        return fail(ER_WRONG_VALUE, "'%.*s' is not a range such as 10.0.0.0/8",
                    BYTES_FORMAT(range));
    }
    if (address.length == 0) {
        return refuse_address(call_text(call, 0, row));
    }
    bool is_within = address.length == network.length;
    for (size_t bit = 0; bit < (size_t)bits; bit++) {
        is_within &=
            ((address.bytes[bit / 8] ^ network.bytes[bit / 8]) & (0x80U >> (bit % 8))) == 0;
    }
    return call_give_integer(call, row, is_within);
}

#define READS(type, on_bad_text)                                      \
    .takes = {TAKES_TEXT}, .result = (type), .option = (on_bad_text), \
    .adds_nulls = (on_bad_text) == GIVES_NULL, .each                  \
    = each_to_number
#define WRITES                                       \
    .result = TYPE_STRING, .adds_nulls = true, .each \
    = each_to_text
#define TESTS                                            \
    .takes = {TAKES_TEXT}, .result = TYPE_BOOLEAN, .each \
    = each_is_address

const FunctionDef address_functions[] = {
    {.name = "ipv4_string_to_num",
     .help = "The number of an IPv4 address. Bad text is an error.",
     READS(TYPE_BIGINT, GIVES_ERROR)},
    {.name = "ipv4_string_to_num_or_null",
     .aliases = {"inet_aton"},
     .help = "The same, or NULL.",
     READS(TYPE_BIGINT, GIVES_NULL)},
    {.name = "ipv4_string_to_num_or_default",
     .help = "The same, or 0.",
     READS(TYPE_BIGINT, GIVES_ZERO)},
    {.name = "ipv4_num_to_string",
     .aliases = {"inet_ntoa"},
     .help = "The IPv4 address of a number.",
     .takes = {TAKES_BIGINT},
     WRITES},
    {.name = "ipv6_string_to_num",
     .help = "The 16 bytes of an address. Bad text is an error.",
     READS(TYPE_STRING, GIVES_ERROR)},
    {.name = "ipv6_string_to_num_or_null",
     .aliases = {"inet6_aton"},
     .help = "The same, or NULL.",
     READS(TYPE_STRING, GIVES_NULL)},
    {.name = "ipv6_string_to_num_or_default",
     .help = "The same, or zeros.",
     READS(TYPE_STRING, GIVES_ZERO)},
    {.name = "ipv6_num_to_string",
     .aliases = {"inet6_ntoa"},
     .help = "The IPv6 address of 16 bytes.",
     .takes = {TAKES_TEXT},
     WRITES},
    {.name = "is_ipv4_string", .help = "Whether it is an IPv4 address.", TESTS, .option = V4_BYTES},
    {.name = "is_ipv6_string", .help = "Whether it is an IPv6 address.", TESTS, .option = V6_BYTES},
    {.name = "is_ip_address_in_range",
     .help = "Whether an address lies in a range such as `10.0.0.0/8`.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .result = TYPE_BOOLEAN,
     .each = each_in_range},
    {0},
};
