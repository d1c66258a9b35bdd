#include "io/page_cache.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/current_query.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    FIRST_BUCKET_COUNT = 256
};

struct CachedPage {
    PageCache *cache;
    PageKey key;
    CachedPage *next_in_bucket;
    CachedPage *next_of_owner;
    CachedPage **link_of_owner; /* What points at it in its owner's list. */
    CachedPage *older;          /* Pages that are not pinned form a ring. */
    CachedPage *newer;
    size_t pin_count;
    bool is_loading;
    Buffer contents;
};

struct PageCache {
    Budget *budget;
    Mutex lock; /* Guards every owner and page. Never held while charging or across I/O. */
    Condition loaded;
    CachedPage ring; /* Its `newer` is the oldest page. */
    CachedPage **buckets;
    size_t bucket_count; /* A power of two. */
    size_t page_count;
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

/* What points at the page with that key, or the end of its bucket. */
static CachedPage **find_link(const PageCache *cache, PageKey key) {
    uint64_t hash = hash_combine(hash_u64((uintptr_t)key.owner), key.number);
    CachedPage **link = &cache->buckets[hash & (cache->bucket_count - 1)];
    while (*link != NULL &&
           ((*link)->key.owner != key.owner || (*link)->key.number != key.number)) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

static void set_bucket_count(PageCache *cache, size_t bucket_count) {
    CachedPage **old_buckets = cache->buckets;
    size_t old_count = cache->bucket_count;
    cache->buckets = heap_allocate(bucket_count * sizeof *cache->buckets);
    cache->bucket_count = bucket_count;
    for (size_t bucket = 0; bucket < old_count; bucket++) {
        while (old_buckets[bucket] != NULL) {
            CachedPage *page = old_buckets[bucket];
            old_buckets[bucket] = page->next_in_bucket;
            page->next_in_bucket = NULL;
            *find_link(cache, page->key) = page;
        }
    }
    free(old_buckets);
}

static CachedPage *add_page(PageCache *cache, PageKey key) {
    if (++cache->page_count > cache->bucket_count) {
        set_bucket_count(cache, cache->bucket_count * 2);
    }
    CachedPage *page = HEAP_NEW(CachedPage);
    *page = (CachedPage){.cache = cache,
                         .key = key,
                         .next_of_owner = key.owner->pages,
                         .link_of_owner = &key.owner->pages,
                         .is_loading = true,
                         .contents.budget = cache->budget};
    if (page->next_of_owner != NULL) {
        page->next_of_owner->link_of_owner = &page->next_of_owner;
    }
    key.owner->pages = page;
    *find_link(cache, key) = page;
    return page;
}

static void discard(CachedPage *page) {
    *find_link(page->cache, page->key) = page->next_in_bucket;
    *page->link_of_owner = page->next_of_owner;
    if (page->next_of_owner != NULL) {
        page->next_of_owner->link_of_owner = page->link_of_owner;
    }
    page->cache->page_count--;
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
    set_bucket_count(cache, FIRST_BUCKET_COUNT);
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
    free(cache->buckets);
    free(cache);
}

size_t page_cache_idle_bytes(const PageCache *cache) {
    return cache->idle_bytes;
}

/* Pins the page. If it is still to be loaded, the job is the caller's. */
MUST_CHECK static Status claim(PageCache *cache, PageKey key, CachedPage **out) {
    LOCK_GUARD(&cache->lock);
    CachedPage *page = *find_link(cache, key);
    while (page != NULL && page->is_loading) {
        TRY(current_query_wait(&cache->loaded, &cache->lock));
        page = *find_link(cache, key);
    }
    if (page == NULL) {
        page = add_page(cache, key);
    } else if (page->pin_count == 0) {
        leave_ring(page);
    }
    page->pin_count++;
    *out = page;
    return OK;
}

Status page_cache_pin(PageCache *cache, PageKey key, PageLoader load, void *context,
                      CachedPage **out) {
    CachedPage *page = NULL;
    TRY(claim(cache, key, &page));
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

void page_cache_forget(PageCache *cache, PageOwner *owner) {
    LOCK_GUARD(&cache->lock);
    for (CachedPage *page = owner->pages, *next = NULL; page != NULL; page = next) {
        ASSERT(page->pin_count == 0);
        next = page->next_of_owner;
        leave_ring(page);
        discard(page);
    }
}
