/* A listening socket, with a thread for each of its connections. */
#pragma once
#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CONNECTIONS_MAX = 4096, /* On each port. */
    HOST_TEXT_BYTES = 64,
    ADDRESS_TEXT_BYTES = 80,
};

/* The listener closes the socket, once the thread that serves it has ended. */
typedef struct Peer {
    int socket; /* Blocking. */
    char host[HOST_TEXT_BYTES];
    char address[ADDRESS_TEXT_BYTES]; /* With the port. */
} Peer;

typedef struct Service {
    const char *name;
    /* Runs on the connection's thread, and returns once the socket has no more to read. */
    void (*serve)(void *context, Peer *peer);
    /* Tells a peer that it cannot be served, and why. Must not wait for it. */
    void (*refuse)(Peer *peer, Status reason);
    void *context;
} Service;

typedef struct Listener Listener;

/* An address of this machine, to listen on. */
typedef struct Interface {
    char host[HOST_TEXT_BYTES]; /* In numbers. */
    bool is_loopback;
    bool is_any; /* It stands for all of them. */
} Interface;

MUST_CHECK Status interface_find(const char *name, Interface *out);
/* Binds the port. Connections wait until listener_start(). */
MUST_CHECK Status listener_open(const Interface *interface, uint16_t port, Listener **out);
MUST_CHECK Status listener_start(Listener *listener, Service service);
uint16_t listener_port(const Listener *listener);
/* As "host:port". */
const char *listener_address(const Listener *listener);
/* Stops accepting and reading. Replies get a moment to go out, and then every connection is cut.
 * Does not wait. Accepts NULL. */
void listener_stop(Listener *listener);
/* Stops, and waits for every thread. Accepts NULL. */
void listener_close(Listener *listener);

/* These take a Peer, never block, and are safe from any thread. */
bool peer_has_left(void *peer);
void peer_disconnect(void *peer);
