#include "io/s3/upload.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "io/remote/http.h"
#include "io/remote/xml.h"
#include "io/s3/bucket.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* All but the last have this size, as some stores demand. */
    PART_BYTES = 8 << 20,
    UNDO_TIMEOUT_MS = 1000,
};

static const Query *query_of(const Upload *upload) {
    return upload->bucket->caller.query;
}

static Arena *arena_of(const Upload *upload) {
    return upload->arena != NULL ? upload->arena : query_of(upload)->arena;
}

static Bytes pending_bytes(const Upload *upload) {
    return upload->pending.size > 0 ? buffer_bytes(&upload->pending) : bytes_of("");
}

MUST_CHECK static Status begin(Upload *upload, Arena *arena) {
    S3Request request = {"POST", upload->key, {{"uploads", ""}}, bytes_of("")};
    const XmlElement *reply = NULL;
    TRY(bucket_request_document(upload->bucket, &request, "InitiateMultipartUploadResult", arena,
                                &reply));
    const char *id = xml_child_text(reply, "UploadId");
    if (id == NULL) {
        return bucket_blame(upload->bucket, "its reply lacks the id of the upload");
    }
    upload->id = arena_text(arena_of(upload), bytes_of(id));
    return OK;
}

MUST_CHECK static Status send_part(Upload *upload) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query_of(upload)->budget);
    TRY(upload->id == NULL ? begin(upload, arena) : OK);
    S3Request request = {"PUT",
                         upload->key,
                         {{"partNumber", arena_printf(arena, "%zu", upload->part_tags.count + 1)},
                          {"uploadId", upload->id}},
                         pending_bytes(upload)};
    HttpCall call;
    TRY(bucket_request(upload->bucket, &request, arena, &call));
    const char *tag = http_reply_header(&call, "ETag");
    if (tag == NULL) {
        return bucket_blame(upload->bucket, "its reply lacks the ETag of a part");
    }
    LIST_PUSH(arena_of(upload), &upload->part_tags, arena_text(arena_of(upload), bytes_of(tag)));
    upload->pending.size = 0;
    return OK;
}

Status upload_write(Upload *upload, Bytes bytes) {
    upload->pending.budget = query_of(upload)->budget;
    for (size_t offset = 0, step = 0; offset < bytes.length; offset += step) {
        TRY(upload->pending.size == PART_BYTES ? send_part(upload) : OK);
        step = LESSER(bytes.length - offset, PART_BYTES - upload->pending.size);
        TRY(buffer_append(&upload->pending, bytes.data + offset, step));
    }
    return OK;
}

Status upload_end(Upload *upload) {
    TRY(send_part(upload));
    buffer_free(&upload->pending);
    return OK;
}

Status upload_complete(Upload *upload) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query_of(upload)->budget);
    Text parts = {.arena = arena};
    text_append(&parts, "<CompleteMultipartUpload>");
    for (size_t index = 0; index < upload->part_tags.count; index++) {
        text_printf(&parts, "<Part><PartNumber>%zu</PartNumber><ETag>", index + 1);
        xml_append_escaped(&parts, upload->part_tags.items[index]);
        text_append(&parts, "</ETag></Part>");
    }
    text_append(&parts, "</CompleteMultipartUpload>");
    S3Request request = {
        "POST", upload->key, {{"uploadId", upload->id}}, bytes_of(text_string(&parts))};
    const XmlElement *reply = NULL;
    upload->may_be_complete = true;
    /* A store may take minutes to join the parts, and sends spaces meanwhile. */
    Bucket patient = *upload->bucket;
    patient.caller.allows_trickle = true;
    return bucket_request_document(&patient, &request, "CompleteMultipartUploadResult", arena,
                                   &reply);
}

Status upload_finish(Upload *upload) {
    if (upload->id != NULL) {
        TRY(upload_end(upload));
        return upload_complete(upload);
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query_of(upload)->budget);
    S3Request request = {"PUT", upload->key, .body = pending_bytes(upload)};
    HttpCall call;
    TRY(bucket_request(upload->bucket, &request, arena, &call));
    buffer_free(&upload->pending);
    return OK;
}

MUST_CHECK static Status remove_if_there(const Bucket *bucket, const S3Request *request) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Bucket hurried = *bucket;
    hurried.caller = (HttpCaller){.client = bucket->caller.client,
                                  .connect_timeout_ms = UNDO_TIMEOUT_MS,
                                  .silence_timeout_ms = UNDO_TIMEOUT_MS,
                                  .attempt_count = 1};
    HttpCall call;
    Status status = bucket_request(&hurried, request, arena, &call);
    return status == ER_FILE_NOT_FOUND ? OK : status;
}

Status object_remove(const Bucket *bucket, const char *key) {
    return remove_if_there(bucket, &(S3Request){"DELETE", .key = key});
}

Status upload_undo(const Upload *upload) {
    if (upload->id == NULL) {
        return OK;
    }
    S3Request request = {"DELETE", upload->key, .parameters = {{"uploadId", upload->id}}};
    TRY(remove_if_there(upload->bucket, &request));
    return upload->may_be_complete ? object_remove(upload->bucket, upload->key) : OK;
}

void upload_close(Upload *upload) {
    buffer_free(&upload->pending);
}
