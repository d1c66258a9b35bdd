/* Writes an object in parts. Nobody sees it until it is completed. For the thread that uses its
 * arena. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/s3/bucket.h"

#include <stdbool.h>

/* Start with only `bucket` and `key` set, and end with upload_close(). */
typedef struct Upload {
    const Bucket *bucket;
    const char *key;
    Arena *arena;   /* For what it keeps; the query's if this is NULL. */
    const char *id; /* NULL until the store knows of it. */
    LIST(const char *) part_tags;
    Buffer pending;
    bool may_be_complete; /* The store may have done so even if its reply was lost. */
} Upload;

MUST_CHECK Status upload_write(Upload *upload, Bytes bytes);
/* Sends the last part. */
MUST_CHECK Status upload_end(Upload *upload);
MUST_CHECK Status upload_complete(Upload *upload);
/* Both of those, or one request for an object that has only one part. */
MUST_CHECK Status upload_finish(Upload *upload);
/* Takes back whatever it has stored. It works after its query is cancelled, and so it is quick to
 * give up. */
MUST_CHECK Status upload_undo(const Upload *upload);
void upload_close(Upload *upload);
/* As quick to give up. An object that is already gone is no error. */
MUST_CHECK Status object_remove(const Bucket *bucket, const char *key);
