#include "io/remote/http.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/current_query.h"
#include "base/hash.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/remote/socket.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <curl/system.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#define CURL_FUNCTIONS(each)       \
    each(curl_global_init)         \
    each(curl_easy_init)           \
    each(curl_easy_setopt)         \
    each(curl_easy_getinfo)        \
    each(curl_easy_strerror)       \
    each(curl_easy_cleanup)        \
    each(curl_multi_init)          \
    each(curl_multi_add_handle)    \
    each(curl_multi_remove_handle) \
    each(curl_multi_perform)       \
    each(curl_multi_poll)          \
    each(curl_multi_info_read)     \
    each(curl_multi_cleanup)

/* The header hides these behind macros that only count their arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
DEFINE_LIBRARY(curl, "libcurl.so.4", CURL_FUNCTIONS);

enum {
    IDLE_LINES_MAX = 32,
    POLL_MS = 10,
    FIRST_PAUSE_MS = 100,
    RECEIVE_BUFFER_BYTES = 256 << 10,
};

/* A multi handle owns its connections, and serves one thread at a time. */
struct HttpClient {
    Mutex lock; /* Guards the rest. Never held across I/O. */
    bool has_started;
    CURLM *idle[IDLE_LINES_MAX];
    size_t idle_count;
};

typedef struct Transfer {
    const HttpCaller *caller;
    Arena *arena;
    HttpCall *call;
    CURL *handle; /* NULL between attempts. */
    int attempt_count;
    int64_t due_ns; /* When the next attempt starts, or the present one has been silent too long. */
    int64_t started_ns; /* Of the present attempt. */
    curl_off_t moved_bytes;
    bool is_done;
    Failure failure; /* One that another attempt would not mend. */
    char error[CURL_ERROR_SIZE];
} Transfer;

HttpClient *http_client_create(void) {
    return HEAP_NEW(HttpClient);
}

void http_client_destroy(HttpClient *client) {
    for (size_t index = 0; client != NULL && index < client->idle_count; index++) {
        curl.curl_multi_cleanup(client->idle[index]);
    }
    free(client);
}

MUST_CHECK static Status borrow_line(HttpClient *client, CURLM **out) {
    TRY(library_load(&curl_library));
    LOCK_GUARD(&client->lock);
    client->has_started = client->has_started || curl.curl_global_init(CURL_GLOBAL_DEFAULT) == 0;
    if (!client->has_started) {
        return fail(ER_OUT_OF_RESOURCES, "Cannot start libcurl");
    }
    *out = client->idle_count > 0 ? client->idle[--client->idle_count] : curl.curl_multi_init();
    return *out != NULL ? OK : fail(ER_OUT_OF_RESOURCES, "Cannot start libcurl");
}

static void return_line(HttpClient *client, CURLM *line) {
    mutex_lock(&client->lock);
    bool is_kept = client->idle_count < IDLE_LINES_MAX;
    if (is_kept) {
        client->idle[client->idle_count++] = line;
    }
    mutex_unlock(&client->lock);
    if (!is_kept) {
        curl.curl_multi_cleanup(line);
    }
}

/* Names have been resolved by now, so no spelling of an address slips by. */
static curl_socket_t open_socket(void *context, curlsocktype purpose,
                                 struct curl_sockaddr *address) {
    (void)purpose;
    Transfer *transfer = context;
    if (address_serves_instance_metadata(&address->addr)) {
        failure_keep(&transfer->failure,
                     fail(ER_SPECIFIC_ACCESS_DENIED, "it is an instance metadata address"));
        return CURL_SOCKET_BAD;
    }
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static size_t keep_body(const char *bytes, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    HttpCall *call = transfer->call;
    Status status = size * count <= call->reply_bytes_max - call->reply.size
                        ? buffer_append(&call->reply, bytes, size * count)
                        : fail(ER_FOREIGN_SOURCE, "its reply is longer than was asked for");
    failure_keep(&transfer->failure, status);
    return status == OK ? size * count : 0;
}

static size_t keep_header(const char *bytes, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    char *line = arena_text(transfer->arena, bytes_at(bytes, size * count));
    line[strcspn(line, "\r\n")] = '\0';
    LIST_PUSH(transfer->arena, &transfer->call->reply_headers, line);
    failure_keep(&transfer->failure, arena_check(transfer->arena));
    return transfer->failure.status == OK ? size * count : 0;
}

const char *http_reply_header(const HttpCall *call, const char *name) {
    size_t length = strlen(name);
    LIST_EACH (line, &call->reply_headers) {
        if (strncasecmp(*line, name, length) == 0 && (*line)[length] == ':') {
            return *line + length + 1 + strspn(*line + length + 1, " \t");
        }
    }
    return NULL;
}

static struct curl_slist *list_headers(const HttpCall *call, Arena *arena) {
    /* Without this, libcurl waits for leave to send a large body. */
    struct curl_slist *list = ARENA_NEW(arena, struct curl_slist);
    list->data = "Expect:";
    LIST_EACH (header, &call->headers) {
        list = arena_copy(arena, &(struct curl_slist){(char *)*header, list}, sizeof *list);
    }
    return list;
}

static void configure(Transfer *transfer) {
    const HttpCall *call = transfer->call;
    CURL *handle = transfer->handle;
    curl.curl_easy_setopt(handle, CURLOPT_URL, call->url);
    curl.curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, call->method);
    curl.curl_easy_setopt(handle, CURLOPT_HTTPHEADER, list_headers(call, transfer->arena));
    curl.curl_easy_setopt(handle, CURLOPT_USERAGENT, "Dory/" DORY_VERSION);
    if (call->body.data != NULL) {
        curl.curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.length);
        curl.curl_easy_setopt(handle, CURLOPT_POSTFIELDS, call->body.data);
    }
    if (getenv("CURL_CA_BUNDLE") != NULL) {
        curl.curl_easy_setopt(handle, CURLOPT_CAINFO, getenv("CURL_CA_BUNDLE"));
    }
    curl.curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS,
                          (long)transfer->caller->connect_timeout_ms);
    curl.curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl.curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->error);
    curl.curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl.curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl.curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, transfer);
    curl.curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, keep_header);
    curl.curl_easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl.curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_body);
    curl.curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
}

static int64_t moment_after(int64_t delay_ms) {
    return clock_now_ns() + (delay_ms * NS_PER_MS);
}

MUST_CHECK static Status begin_attempt(CURLM *line, Transfer *transfer) {
    transfer->call->reply.size = 0;
    transfer->call->reply_headers.count = 0;
    transfer->started_ns = clock_now_ns();
    transfer->moved_bytes = 0;
    transfer->attempt_count++;
    transfer->due_ns = moment_after(transfer->caller->silence_timeout_ms);
    transfer->handle = curl.curl_easy_init();
    if (transfer->handle == NULL) {
        return fail(ER_OUT_OF_RESOURCES, "Cannot start libcurl");
    }
    configure(transfer);
    return curl.curl_multi_add_handle(line, transfer->handle) == CURLM_OK
               ? OK
               : fail(ER_OUT_OF_RESOURCES, "Cannot start libcurl");
}

static void drop_handle(CURLM *line, Transfer *transfer) {
    if (transfer->handle != NULL) {
        curl.curl_multi_remove_handle(line, transfer->handle);
        curl.curl_easy_cleanup(transfer->handle);
        transfer->handle = NULL;
    }
}

/* `breakage` says why there is no whole reply, or is NULL. */
MUST_CHECK static Status end_attempt(CURLM *line, Transfer *transfer, const char *breakage) {
    long *status = &transfer->call->status;
    curl.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, status);
    drop_handle(line, transfer);
    TRY(failure_raise(&transfer->failure));
    bool may_pass =
        breakage != NULL || *status == HTTP_TOO_MANY_REQUESTS || *status >= HTTP_INTERNAL_ERROR;
    if (may_pass && transfer->attempt_count < transfer->caller->attempt_count) {
        /* Those who failed together should not come back together. */
        uint64_t pause_ms = (uint64_t)FIRST_PAUSE_MS << (transfer->attempt_count - 1);
        pause_ms += hash_u64((uint64_t)clock_now_ns()) % pause_ms;
        transfer->due_ns = moment_after((int64_t)pause_ms);
        return OK;
    }
    transfer->is_done = true;
    return breakage == NULL ? OK : fail(ER_FOREIGN_SOURCE, "%s", breakage);
}

MUST_CHECK static Status end_finished_attempts(CURLM *line) {
    int left_count = 0;
    for (CURLMsg *message; (message = curl.curl_multi_info_read(line, &left_count)) != NULL;) {
        Transfer *transfer = NULL;
        curl.curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        const char *reason = transfer->error[0] != '\0'
                                 ? transfer->error
                                 : curl.curl_easy_strerror(message->data.result);
        TRY(end_attempt(line, transfer, message->data.result == CURLE_OK ? NULL : reason));
    }
    return OK;
}

MUST_CHECK static Status watch_for_silence(CURLM *line, Transfer *transfer) {
    curl_off_t sent_bytes = 0;
    curl.curl_easy_getinfo(transfer->handle, CURLINFO_SIZE_UPLOAD_T, &sent_bytes);
    curl_off_t moved_bytes = sent_bytes + (curl_off_t)transfer->call->reply.size;
    int64_t timeout_ms = transfer->caller->silence_timeout_ms;
    if (moved_bytes != transfer->moved_bytes) {
        transfer->moved_bytes = moved_bytes;
        transfer->due_ns = moment_after(timeout_ms);
    }
    if (!transfer->caller->allows_trickle &&
        pace_check(timeout_ms, transfer->started_ns, (uint64_t)moved_bytes) != OK) {
        return end_attempt(line, transfer, arena_text(transfer->arena, bytes_of(status_message())));
    }
    return clock_now_ns() < transfer->due_ns
               ? OK
               : end_attempt(line, transfer,
                             arena_printf(transfer->arena, "it was silent for %lld ms",
                                          (long long)timeout_ms));
}

/* The storage of a cluster has a query of its own, and makes its calls for others. */
MUST_CHECK static Status check_cancelled(const Query *query) {
    TRY(query_check_cancelled(query));
    return current_query_check();
}

MUST_CHECK static Status run(CURLM *line, const Query *query, Transfer *transfers, size_t count) {
    for (;;) {
        TRY(query != NULL ? check_cancelled(query) : OK);
        bool is_done = true;
        for (Transfer *transfer = transfers; transfer < transfers + count; transfer++) {
            if (transfer->handle != NULL) {
                TRY(watch_for_silence(line, transfer));
            } else if (!transfer->is_done && clock_now_ns() >= transfer->due_ns) {
                TRY(begin_attempt(line, transfer));
            }
            is_done &= transfer->is_done;
        }
        if (is_done) {
            return OK;
        }
        int running_count = 0;
        if (curl.curl_multi_poll(line, NULL, 0, POLL_MS, NULL) != CURLM_OK ||
            curl.curl_multi_perform(line, &running_count) != CURLM_OK) {
            return fail(ER_OUT_OF_RESOURCES, "libcurl cannot go on");
        }
        TRY(end_finished_attempts(line));
    }
}

static void free_reply(void *reply) {
    buffer_free(reply);
}

Status http_call(const HttpCaller *caller, Arena *arena, HttpCall *calls, size_t count) {
    CURLM *line = NULL;
    TRY(borrow_line(caller->client, &line));
    Transfer *transfers = ARENA_ARRAY(arena, Transfer, count);
    for (size_t index = 0; index < count; index++) {
        transfers[index] = (Transfer){.caller = caller, .arena = arena, .call = &calls[index]};
        calls[index].reply.budget = caller->query != NULL ? caller->query->budget : NULL;
    }
    Status status = run(line, caller->query, transfers, count);
    for (size_t index = 0; index < count; index++) {
        drop_handle(line, &transfers[index]);
        /* The call itself may be gone before the arena is. */
        arena_defer(arena, free_reply, arena_copy(arena, &calls[index].reply, sizeof(Buffer)));
    }
    return_line(caller->client, line);
    return status;
}
