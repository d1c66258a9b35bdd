/* Keeps pages in memory for as long as their budget has room. A page that is not cached costs
 * nothing. Invariants: a page is loaded by one thread at a time, never changes or moves while
 * pinned, and goes in the order of last use when the budget asks for memory. */
#pragma once
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct PageCache PageCache;
typedef struct CachedPage CachedPage;

/* Lies in whatever a set of pages belongs to. All zeros has none. Only the cache looks inside. */
typedef struct PageOwner {
    CachedPage *pages;
} PageOwner;

typedef struct PageKey {
    PageOwner *owner;
    uint64_t number;
} PageKey;

/* Fills `contents`, which is empty and has the cache's budget. */
typedef Status (*PageLoader)(void *context, Buffer *contents);

/* Takes over the `reclaim` of `budget`, which may be NULL, until the cache is destroyed. */
PageCache *page_cache_create(Budget *budget);
/* Every owner must have been forgotten. Accepts NULL. */
void page_cache_destroy(PageCache *cache);
/* What pages that are not pinned take. */
size_t page_cache_idle_bytes(const PageCache *cache);

MUST_CHECK Status page_cache_pin(PageCache *cache, PageKey key, PageLoader load, void *context,
                                 CachedPage **out);
const void *cached_page_contents(const CachedPage *page);
/* Accepts a NULL page, and leaves one. */
void page_cache_unpin(CachedPage **page);
/* Must come before the owner is freed. None of its pages may be pinned. */
void page_cache_forget(PageCache *cache, PageOwner *owner);
