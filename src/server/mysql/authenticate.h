/* The exchanges of mysql_native_password and caching_sha2_password. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "server/mysql/conversation.h"

#include <stdbool.h>

#define NATIVE_METHOD "mysql_native_password"
#define SHA2_METHOD "caching_sha2_password"

enum {
    LOGIN_BYTES_MAX = 64 << 10
};

/* What a client says first. */
typedef struct Claim {
    const char *user;
    const char *method;
    Bytes proof;     /* It may lie in the wire's last message. */
    bool can_switch; /* To another method. */
} Claim;

/* Logs the session in, after as many more messages as that takes. */
MUST_CHECK Status authenticate(Conversation *conversation, const Claim *claim);
