/* The key with which a client hides its password when there is no TLS. It is made on first use, is
 * never stored, and lasts as long as the process. Safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"

MUST_CHECK Status rsa_public_pem(Arena *arena, Bytes *out);
/* Gives no bytes if `sealed` was not made with this key. */
MUST_CHECK Status rsa_decrypt(Arena *arena, Bytes sealed, Bytes *out);
