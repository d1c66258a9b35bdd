/* TCP to outside services. A wait ends within its timeout, or soon after its query is cancelled,
 * and nothing reaches a cloud's instance metadata address. Errors are clauses about "it", the
 * service. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct addrinfo;
struct sockaddr;

typedef struct Patience {
    const Query *query;
    int64_t timeout_ms; /* For which no byte may move. */
} Patience;

/* For a reply that began to be awaited at `started_ns`. A trickle is never silent for long, so
 * beyond a few timeouts it must also keep up a kilobyte a second. */
MUST_CHECK Status pace_check(int64_t timeout_ms, int64_t started_ns, uint64_t moved_bytes);

bool address_serves_instance_metadata(const struct sockaddr *address);
/* The addresses last as long as `arena`. It waits for as long as the system's resolver does. */
MUST_CHECK Status socket_resolve(const char *host, uint16_t port, Arena *arena,
                                 const struct addrinfo **out);
/* The socket does not block, and the caller closes it. */
MUST_CHECK Status socket_connect(Patience patience, const char *host, uint16_t port, int *out);
/* Waits for one of `*events`, as poll() has them, and gives those that came. */
MUST_CHECK Status socket_await(Patience patience, int descriptor, short *events);
MUST_CHECK Status socket_send(Patience patience, int descriptor, Bytes bytes);
/* From one to `*length` bytes. The end of the connection is an error. */
MUST_CHECK Status socket_receive(Patience patience, int descriptor, void *out, size_t *length);
