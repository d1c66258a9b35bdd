#include "io/page_cache.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

struct CachedPage {
    PageCache *cache;
    CacheSlot *slot;
    CachedPage *older; /* Pages that are not pinned form a ring. */
    CachedPage *newer;
    size_t pin_count;
    bool is_loading;
    Buffer contents;
};

struct PageCache {
    Budget *budget;
    Mutex lock; /* Guards every slot and page. Never held while charging or across I/O. */
    Condition loaded;
    CachedPage ring; /* Its `newer` is the oldest page. */
    atomic_size_t idle_bytes;
};

static size_t page_bytes(const CachedPage *page) {
    return sizeof *page + page->contents.capacity;
}

static void leave_ring(CachedPage *page) {
    page->older->newer = page->newer;
    page->newer->older = page->older;
    page->cache->idle_bytes -= page_bytes(page);
}

static void join_ring(CachedPage *page) {
    CachedPage *ring = &page->cache->ring;
    page->older = ring->older;
    page->newer = ring;
    page->older->newer = page;
    ring->older = page;
    page->cache->idle_bytes += page_bytes(page);
}

static void discard(CachedPage *page) {
    page->slot->page = NULL;
    buffer_free(&page->contents);
    budget_release(page->cache->budget, sizeof *page);
    free(page);
}

static size_t reclaim(void *context, size_t wanted_bytes) {
    PageCache *cache = context;
    size_t freed_bytes = 0;
    LOCK_GUARD(&cache->lock);
    while (freed_bytes < wanted_bytes && cache->ring.newer != &cache->ring) {
        CachedPage *oldest = cache->ring.newer;
        freed_bytes += page_bytes(oldest);
        leave_ring(oldest);
        discard(oldest);
    }
    LOG_VERBOSE(LOG_IO, VERBOSE_DETAIL, "Evicted %zu bytes of pages", freed_bytes);
    return freed_bytes;
}

PageCache *page_cache_create(Budget *budget) {
    PageCache *cache = HEAP_NEW(PageCache);
    cache->budget = budget;
    cache->ring.older = &cache->ring;
    cache->ring.newer = &cache->ring;
    if (budget != NULL) {
        budget->reclaim = reclaim;
        budget->reclaim_context = cache;
    }
    return cache;
}

void page_cache_destroy(PageCache *cache) {
    if (cache == NULL) {
        return;
    }
    ASSERT(cache->ring.newer == &cache->ring);
    if (cache->budget != NULL) {
        cache->budget->reclaim = NULL;
        cache->budget->reclaim_context = NULL;
    }
    free(cache);
}

size_t page_cache_idle_bytes(const PageCache *cache) {
    return cache->idle_bytes;
}

/* Pins the slot's page. If that is still to be loaded, the job is the caller's. */
static CachedPage *claim(PageCache *cache, CacheSlot *slot) {
    LOCK_GUARD(&cache->lock);
    while (slot->page != NULL && slot->page->is_loading) {
        condition_wait(&cache->loaded, &cache->lock);
    }
    if (slot->page == NULL) {
        slot->page = HEAP_NEW(CachedPage);
        *slot->page = (CachedPage){
            .cache = cache, .slot = slot, .is_loading = true, .contents.budget = cache->budget};
    } else if (slot->page->pin_count == 0) {
        leave_ring(slot->page);
    }
    slot->page->pin_count++;
    return slot->page;
}

Status page_cache_pin(PageCache *cache, CacheSlot *slot, PageLoader load, void *context,
                      CachedPage **out) {
    CachedPage *page = claim(cache, slot);
    if (page->is_loading) {
        budget_force(cache->budget, sizeof *page);
        Status status = load(context, &page->contents);
        LOCK_GUARD(&cache->lock);
        page->is_loading = false;
        condition_broadcast(&cache->loaded);
        if (status != OK) {
            discard(page);
            return status;
        }
    }
    *out = page;
    return OK;
}

const void *cached_page_contents(const CachedPage *page) {
    return page->contents.data;
}

void page_cache_unpin(CachedPage **page) {
    if (*page != NULL) {
        LOCK_GUARD(&(*page)->cache->lock);
        if (--(*page)->pin_count == 0) {
            join_ring(*page);
        }
        *page = NULL;
    }
}

void page_cache_empty_slot(PageCache *cache, CacheSlot *slot) {
    LOCK_GUARD(&cache->lock);
    if (slot->page != NULL) {
        ASSERT(slot->page->pin_count == 0);
        leave_ring(slot->page);
        discard(slot->page);
    }
}
