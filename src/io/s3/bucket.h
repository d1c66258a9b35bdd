/* A bucket of S3, or of a store that speaks its protocol, as one query reaches it. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/remote/disk_cache.h"
#include "io/remote/http.h"
#include "io/remote/xml.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct S3Credentials {
    const char *access_key; /* NULL for requests that are not signed. */
    const char *secret_key;
    const char *session_token; /* Or NULL. */
} S3Credentials;

/* Any thread may use it. */
typedef struct Bucket {
    HttpCaller caller;
    DiskCache *cache; /* Or NULL. */
    const char *name;
    const char *endpoint; /* A host, perhaps with a port. */
    const char *region;
    bool uses_tls;
    bool is_in_path; /* Its name, which otherwise goes before the endpoint. */
    S3Credentials credentials;
} Bucket;

enum {
    S3_PARAMETERS_MAX = 4
};

typedef struct S3Request {
    const char *method;
    const char *key; /* Empty for the bucket itself. */
    struct {
        const char *name;
        const char *value;
    } parameters[S3_PARAMETERS_MAX]; /* In the order of their names. One with no value is left out.
                                      */
    Bytes body;
} S3Request;

/* Signs it with Signature Version 4. The caller may add headers. */
MUST_CHECK Status bucket_prepare(const Bucket *bucket, const S3Request *request, Arena *arena,
                                 HttpCall *out);
/* As http_call(), but errors name the store, as do those of the calls below. */
MUST_CHECK Status bucket_call(const Bucket *bucket, Arena *arena, HttpCall *calls, size_t count);
/* Fails with the store's reason unless the call succeeded. */
MUST_CHECK Status bucket_check_reply(const Bucket *bucket, const HttpCall *call, Arena *arena);
/* All three in turn. */
MUST_CHECK Status bucket_request(const Bucket *bucket, const S3Request *request, Arena *arena,
                                 HttpCall *out);
/* The same, for a reply that is a document whose root is `root`. */
MUST_CHECK Status bucket_request_document(const Bucket *bucket, const S3Request *request,
                                          const char *root, Arena *arena, const XmlElement **out);
/* For a reply that makes no sense. Never OK. */
MUST_CHECK Status bucket_blame(const Bucket *bucket, const char *fault);
