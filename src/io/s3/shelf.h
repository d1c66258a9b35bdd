/* A shelf in a bucket. If that has a cache, what is written goes there too. */
#pragma once
#include "base/arena.h"
#include "io/s3/bucket.h"
#include "io/shelf.h"

/* In a folder within `parent`, which may be empty. It lives in `arena`, and borrows the bucket. */
const Shelf *shelf_in_bucket(const Bucket *bucket, const char *parent, const char *folder,
                             Arena *arena);
