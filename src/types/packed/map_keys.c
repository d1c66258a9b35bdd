#include "types/packed/map_keys.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/value_set.h"
#include "types/type.h"

#include <stddef.h>
#include <stdint.h>

MUST_CHECK static Status keep_last_entries(Packer *packer, Type type, size_t start) {
    Buffer *bytes = &packer->bytes.buffer;
    Bytes map = bytes_at(bytes->data + start, bytes->size - start);
    Items keys = nested_items(type, map, 0);
    CLEANUP(value_set_free) ValueSet set = value_set_create(bytes->budget);
    value_set_clear(&set, keys.layout);
    for (size_t index = 0; keys.count > 1 && index < keys.count; index++) {
        Member *member;
        TRY(value_set_add(&set, items_value(&keys, index), &member));
        member->tally = index;
    }
    if (set.count == 0 || set.count == keys.count) {
        return OK;
    }
    CLEANUP(packer_free) Packer kept = packer_create(bytes->budget);
    for (size_t field = 0; field < 2; field++) {
        Items items = nested_items(type, map, field);
        Run run = run_begin(&kept, items.layout);
        for (size_t index = 0; index < keys.count; index++) {
            if (value_set_find(&set, items_value(&keys, index))->tally == index) {
                run_add(&run, items_value(&items, index));
            }
        }
        run_end(&run);
    }
    bytes->size = start;
    output_bytes(&packer->bytes, buffer_bytes(&kept.bytes.buffer));
    return packer_status(&kept);
}

void map_drop_repeated_keys(Packer *packer, Type type, size_t start) {
    Status status = packer_status(packer) == OK ? keep_last_entries(packer, type, start) : OK;
    if (status != OK) {
        packer->bytes.status = status;
    }
}
