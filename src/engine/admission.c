#include "engine/admission.h"

#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    SMALL_SHARE = 64,
    MODEST_SHARE = 8,
    OVERTAKING_SHARE = 4,
    CANCEL_CHECK_MS = 10,
};

static Ticket **link_to(Admission *admission, const Ticket *ticket) {
    Ticket **link = &admission->waiting;
    while (*link != ticket) {
        link = &(*link)->next;
    }
    return link;
}

static bool may_enter(const Admission *admission, const Ticket *ticket) {
    return admission->waiting == ticket &&
           admission->reserved_bytes + ticket->bytes <= admission->capacity_bytes;
}

static bool may_overtake(const Admission *admission, const Ticket *ticket) {
    size_t capacity_bytes = admission->capacity_bytes;
    return ticket->bytes <= capacity_bytes / MODEST_SHARE &&
           admission->overtaking_bytes + ticket->bytes <= capacity_bytes / OVERTAKING_SHARE;
}

Status admission_enter(Admission *admission, const Query *query, size_t wanted_bytes,
                       Ticket *ticket) {
    *ticket = (Ticket){.bytes = LESSER(wanted_bytes, admission->capacity_bytes)};
    if (wanted_bytes < admission->capacity_bytes / SMALL_SHARE) {
        return OK;
    }
    LOCK_GUARD(&admission->lock);
    *link_to(admission, NULL) = ticket;
    Status status = OK;
    while (status == OK && !may_enter(admission, ticket) && !may_overtake(admission, ticket)) {
        (void)condition_wait_for(&admission->changed, &admission->lock, CANCEL_CHECK_MS);
        status = query_check_cancelled(query);
    }
    ticket->account =
        may_enter(admission, ticket) ? &admission->reserved_bytes : &admission->overtaking_bytes;
    *link_to(admission, ticket) = ticket->next;
    if (status == OK) {
        ticket->admission = admission;
        *ticket->account += ticket->bytes;
    }
    condition_broadcast(&admission->changed);
    return status;
}

void admission_leave(Ticket *ticket) {
    Admission *admission = ticket->admission;
    if (admission != NULL) {
        LOCK_GUARD(&admission->lock);
        *ticket->account -= ticket->bytes;
        ticket->admission = NULL;
        condition_broadcast(&admission->changed);
    }
}
