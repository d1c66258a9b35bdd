#include "catalog/sqlite_log.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "catalog/sqlite_vfs.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SQLite's write-ahead log format. Each checksum goes on from the one before it. */
enum {
    HEADER_BYTES = 32,
    HEADER_SALT = 16,
    HEADER_CHECKSUM = 24,
    FRAME_COMMIT = 4, /* Not zero in the last frame of a transaction. */
    FRAME_SALT = 8,
    FRAME_CHECKSUM = 16,
    FRAME_PAGE = 24,
    FRAME_BYTES = FRAME_PAGE + CATALOG_PAGE_BYTES,
    SECTOR_BYTES = 512,
};

typedef struct Checksum {
    uint32_t first;
    uint32_t second;
} Checksum;

/* The bits whose flip would, each by itself, make a frame sound. */
typedef struct Suspects {
    size_t count;
    size_t last_bit;  /* Counted from the start of the log. */
    bool may_be_torn; /* One lies in a sector of zeros, which may never have been written. */
} Suspects;

/* In the byte order of the machine that wrote the log, which its magic number gives. */
static uint32_t word_at(const uint8_t *log, size_t offset) {
    uint32_t word = load_u32(log + offset);
    return log[3] & 1 ? __builtin_bswap32(word) : word;
}

static Checksum add_words(const uint8_t *log, Checksum sum, size_t offset, size_t length) {
    for (size_t end = offset + length; offset < end; offset += 8) {
        sum.first += word_at(log, offset) + sum.second;
        sum.second += word_at(log, offset + 4) + sum.first;
    }
    return sum;
}

static Checksum stored_checksum(const uint8_t *place) {
    return (Checksum){__builtin_bswap32(load_u32(place)), __builtin_bswap32(load_u32(place + 4))};
}

static Checksum frame_checksum(const uint8_t *log, size_t offset) {
    size_t before =
        offset == HEADER_BYTES ? HEADER_CHECKSUM : offset - FRAME_BYTES + FRAME_CHECKSUM;
    Checksum sum = add_words(log, stored_checksum(log + before), offset, FRAME_SALT);
    return add_words(log, sum, offset + FRAME_PAGE, CATALOG_PAGE_BYTES);
}

/* Offset zero is the header. */
static bool is_sound(const uint8_t *log, size_t offset) {
    if (offset > 0 && load_u64(log + offset + FRAME_SALT) != load_u64(log + HEADER_SALT)) {
        return false;
    }
    Checksum sum = offset > 0 ? frame_checksum(log, offset)
                              : add_words(log, (Checksum){0}, 0, HEADER_CHECKSUM);
    Checksum stored =
        stored_checksum(log + offset + (offset > 0 ? FRAME_CHECKSUM : HEADER_CHECKSUM));
    return sum.first == stored.first && sum.second == stored.second;
}

static void flip(uint8_t *log, size_t bit) {
    log[bit / 8] ^= 1U << (bit % 8);
}

static void add_suspect(Bytes log, size_t bit, Suspects *suspects) {
    static const uint8_t zeros[SECTOR_BYTES];
    size_t sector = bit / 8 / SECTOR_BYTES * SECTOR_BYTES;
    suspects->count++;
    suspects->last_bit = bit;
    suspects->may_be_torn |=
        memcmp(log.data + sector, zeros, LESSER(log.length - sector, SECTOR_BYTES)) == 0;
}

/* The checksum is linear: a change to a word adds a multiple of it, by a weight that follows from
 * the word's distance from the end. So the page need not be summed again for each bit. */
static void suspect_page(Bytes log, size_t offset, Suspects *suspects) {
    Checksum sum = frame_checksum(log.data, offset);
    Checksum stored = stored_checksum(log.data + offset + FRAME_CHECKSUM);
    Checksum weights[2] = {{1, 1}, {0, 1}};
    for (size_t index = CATALOG_PAGE_BYTES / 4; index-- > 0;) {
        size_t place = offset + FRAME_PAGE + (index * 4);
        Checksum weight = weights[index % 2];
        for (uint32_t bit = 0; bit < 32; bit++) {
            uint32_t word = word_at(log.data, place);
            uint32_t change = (word ^ (1U << bit)) - word;
            if (sum.first + (change * weight.first) == stored.first &&
                sum.second + (change * weight.second) == stored.second) {
                add_suspect(log, (place * 8) + (log.data[3] & 1 ? bit ^ 24 : bit), suspects);
            }
        }
        weights[index % 2] =
            (Checksum){weight.first + weight.second, weight.first + (2 * weight.second)};
    }
}

static Suspects find_suspects(Buffer *log, size_t offset) {
    Suspects suspects = {0};
    size_t end = offset + (offset == 0 ? HEADER_BYTES : FRAME_PAGE);
    for (size_t bit = offset * 8; bit < end * 8; bit++) {
        flip(log->data, bit);
        bool mends = is_sound(log->data, offset);
        flip(log->data, bit);
        if (mends) {
            add_suspect(buffer_bytes(log), bit, &suspects);
        }
    }
    if (offset > 0) {
        suspect_page(buffer_bytes(log), offset, &suspects);
    }
    return suspects;
}

/* A transaction is begun only after the one before it has been synced. */
static bool was_synced(Bytes log, size_t offset) {
    for (offset += FRAME_BYTES; offset + (2 * (size_t)FRAME_BYTES) <= log.length;
         offset += FRAME_BYTES) {
        if (load_u32(log.data + offset + FRAME_COMMIT) != 0 && is_sound(log.data, offset) &&
            is_sound(log.data, offset + FRAME_BYTES)) {
            return true;
        }
    }
    return false;
}

/* Frames of an earlier round of the log have another salt, and a header that never reached the disk
 * is zeros. */
static bool is_of_this_round(const uint8_t *log, size_t offset) {
    static const uint8_t zeros[HEADER_BYTES];
    if (offset == 0) {
        return memcmp(log, zeros, sizeof zeros) != 0;
    }
    return __builtin_popcountll(load_u64(log + offset + FRAME_SALT) ^
                                load_u64(log + HEADER_SALT)) <= 1;
}

MUST_CHECK static Status check_frames(File *file, Buffer *log) {
    for (size_t offset = 0, end = HEADER_BYTES; end <= log->size;
         offset = end, end += FRAME_BYTES) {
        if (is_sound(log->data, offset)) {
            continue;
        }
        bool is_current = is_of_this_round(log->data, offset);
        Suspects suspects = is_current ? find_suspects(log, offset) : (Suspects){0};
        if (suspects.count == 1) {
            size_t place = suspects.last_bit / 8;
            LOG_WARNING(LOG_CATALOG, "Put right a flipped bit at byte %zu of '%s'", place,
                        file->path);
            flip(log->data, suspects.last_bit);
            TRY(file->system->write(file, place, bytes_at(log->data + place, 1)));
        } else if ((suspects.count > 1 && !suspects.may_be_torn) || (offset == 0 && is_current) ||
                   was_synced(buffer_bytes(log), offset)) {
            return fail(ER_TABLE_CORRUPT, "The catalog's log '%s' is damaged near byte %zu",
                        file->path, offset);
        } else {
            break;
        }
    }
    return OK;
}

Status catalog_log_check(const FileSystem *files, const char *path) {
    if (!files->exists(path)) {
        return OK;
    }
    CLEANUP(file_close) File *file = NULL;
    TRY(files->open(files, path, FILE_UPDATE, &file));
    uint64_t size_bytes = 0;
    TRY(files->size(file, &size_bytes));
    CLEANUP(buffer_free) Buffer log = {0};
    TRY(buffer_resize(&log, size_bytes));
    TRY(files->read(file, 0, size_bytes, log.data, &log.size));
    TRY(check_frames(file, &log));
    /* The last process may have died between writing a commit and syncing it. From here on that
     * commit is relied upon: the files that it let go of are removed. */
    return size_bytes > 0 ? files->sync(file) : OK;
}
