#include "view/rewrite/rewrite.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "table/snapshot/definition.h"
#include "table/store.h"
#include "view/baselines.h"
#include "view/bind.h"
#include "view/options.h"
#include "view/record.h"
#include "view/registry.h"
#include "view/rewrite/match.h"
#include "view/rewrite/offer.h"
#include "view/rewrite/pattern.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    NESTED_ROUNDS_MAX = 4
};

typedef enum Outcome {
    OUTCOME_UNRELATED,
    OUTCOME_FAILED,
    OUTCOME_PASSED_OVER,
    OUTCOME_CHOSEN,
} Outcome;

typedef struct Candidate {
    const KnownView *view;
    bool is_tried; /* The plan has all its tables. */
    Outcome outcome;
    const char *reason;
    bool is_reason_final; /* It matched, so the reason says more than any other would. */
} Candidate;

typedef struct Rewriter {
    Plan *plan;
    const RewriteOptions *options;
    LIST(Candidate) candidates;
    IdList table_ids;
    ColumnSet shared_columns; /* What readers take from their subplans. */
    size_t tried_counts[2];   /* Of plain views, and of grouped ones. */
    bool has_changed;
} Rewriter;

static void survey_tree(Rewriter *rewriter, const PlanNode *node) {
    if (node->stored != NULL) {
        LIST_PUSH(rewriter->plan->query->arena, &rewriter->table_ids, node->stored->id);
        return;
    }
    for (size_t index = 0; node->kind == PLAN_SHARED && index < node->outputs.count; index++) {
        column_set_add(rewriter->plan, &rewriter->shared_columns,
                       node->shared.sources.items[index]);
    }
    LIST_EACH (child, &node->children) {
        survey_tree(rewriter, *child);
    }
}

static size_t count_tables_read(const Rewriter *rewriter, const KnownView *view) {
    size_t count = 0;
    LIST_EACH (input, &view->bound.inputs) {
        bool is_read = false;
        LIST_EACH (id, &rewriter->table_ids) {
            is_read |= *id == input->table.definition->id;
        }
        count += is_read;
    }
    return count;
}

/* Or NULL. */
static const char *find_bar(const Settings *settings, const KnownView *view) {
    if (!view->options.is_for_rewrite) {
        return "use_for_rewrite is false";
    }
    if (view->pattern == NULL) {
        return view->bound.is_deterministic ? "it is too large" : "it is not deterministic";
    }
    if (view->rule.casts_strictly != settings->enable_strict_cast) {
        return "it was created with another enable_strict_cast";
    }
    return view->bound.reads_zone && strcmp(view->rule.time_zone, settings->time_zone) != 0
               ? "it was created in another time zone"
               : NULL;
}

static void find_candidates(Rewriter *rewriter) {
    memset(rewriter->tried_counts, 0, sizeof rewriter->tried_counts);
    LIST_EACH (candidate, &rewriter->candidates) {
        const KnownView *view = candidate->view;
        size_t read_count = count_tables_read(rewriter, view);
        const char *bar = read_count < view->bound.inputs.count
                              ? "it reads a table that the query does not"
                              : find_bar(rewriter->plan->query->settings, view);
        candidate->is_tried = read_count > 0 && bar == NULL;
        rewriter->tried_counts[view->bound.is_grouped] += candidate->is_tried;
        if (read_count > 0 && candidate->outcome == OUTCOME_UNRELATED) {
            candidate->outcome = OUTCOME_FAILED;
            candidate->reason = bar != NULL ? bar : "it aggregates rows that the query needs";
        }
    }
}

/* Leaves `*out` NULL unless the view can answer. */
MUST_CHECK static Status ask(const Rewriter *rewriter, Request *request, Candidate *candidate,
                             Offer **out) {
    const RewriteOptions *options = rewriter->options;
    const KnownView *view = candidate->view;
    Match *match = NULL;
    const char *reason = NULL;
    *out = NULL;
    TRY(view_match(request, view, &match, &reason));
    if (match == NULL) {
        candidate->reason = candidate->is_reason_final ? candidate->reason : reason;
        return OK;
    }
    Offer *offer = ARENA_NEW(rewriter->plan->query->arena, Offer);
    offer->match = match;
    offer->baselines = &options->registry->baselines;
    offer->allows_grace = options->allows_grace && view->options.grace_seconds > 0 &&
                          options->permits(options->context, view->name, true);
    TRY(offer_assess(offer));
    candidate->reason = offer->refusal;
    candidate->is_reason_final = true;
    if (offer->refusal == NULL) {
        candidate->outcome = GREATER(candidate->outcome, OUTCOME_PASSED_OVER);
        *out = offer;
    }
    return OK;
}

/* Whether the user may know of the view, and by what name. A synchronous one goes by its table's.
 */
static bool is_known(const Rewriter *rewriter, const KnownView *view, TableName *out) {
    const RewriteOptions *options = rewriter->options;
    *out = view->name;
    return (view->rule.owner_id == 0 ||
            store_table_name(options->registry->baselines.store, view->rule.owner_id,
                             rewriter->plan->query->arena, out) == OK) &&
           options->permits(options->context, *out, false);
}

/* Leaves `*out` NULL unless a view is the cheapest way. */
MUST_CHECK static Status choose(Rewriter *rewriter, Request *request, PlanNode **out) {
    Candidate *chosen = NULL;
    const Offer *best = NULL;
    LIST_EACH (candidate, &rewriter->candidates) {
        Offer *offer = NULL;
        if (candidate->is_tried &&
            candidate->view->bound.is_grouped == request->pattern->is_grouped) {
            TRY(ask(rewriter, request, candidate, &offer));
        }
        if (offer != NULL && (best == NULL ? offer->saving >= 0 : offer->saving > best->saving)) {
            best = offer;
            chosen = candidate;
        }
    }
    if (best == NULL) {
        return OK;
    }
    TableName known;
    TRY(offer_take(best, is_known(rewriter, chosen->view, &known), out));
    if (*out != NULL) {
        chosen->outcome = OUTCOME_CHOSEN;
        rewriter->has_changed = true;
    }
    return OK;
}

static void list_wanted_columns(Plan *plan, ColumnSet needed, Request *request) {
    request->sort = find_ordering_sort(request->node);
    needed = column_set_copy(plan, needed);
    for (size_t index = 0; request->sort != NULL && index < request->sort->sort.keys.count;
         index++) {
        column_set_add(plan, &needed, request->sort->sort.keys.items[index].column);
    }
    request->columns = column_set_select(plan, needed, tree_columns(plan, request->node));
    LIST_EACH (column, &request->columns) {
        LIST_PUSH(plan->query->arena, &request->values, pattern_value(request->pattern, *column));
    }
}

MUST_CHECK static Status try_views(Rewriter *rewriter, PlanNode *node, ColumnSet needed,
                                   bool is_grouped, PlanNode **out) {
    Plan *plan = rewriter->plan;
    Request *request = ARENA_NEW(plan->query->arena, Request);
    request->node = node;
    if (rewriter->tried_counts[is_grouped] == 0 || tree_free_columns(plan, node).count > 0) {
        return OK;
    }
    TRY(pattern_of(plan, node, is_grouped, &request->pattern));
    if (request->pattern == NULL) {
        return OK;
    }
    if (!is_grouped) {
        list_wanted_columns(plan, needed, request);
    }
    return choose(rewriter, request, out);
}

/* Or NULL. */
static const LimitPlan *limit_of(const Candidate *candidate) {
    const Pattern *pattern = candidate->view->pattern;
    if (!candidate->is_tried || pattern->leaves.count != 1) {
        return NULL;
    }
    const PlanNode *leaf = pattern->leaves.items[0].node;
    return leaf->kind == PLAN_LIMIT ? &leaf->limit : NULL;
}

static bool limit_contains(const LimitPlan *wide, const LimitPlan *narrow) {
    return wide->offset <= narrow->offset && wide->count >= narrow->count &&
           (wide->count == NO_LIMIT ||
            narrow->offset - wide->offset <= wide->count - narrow->count);
}

/* The rows of a LIMIT can be cut out of those of a view's that takes them in. */
MUST_CHECK static Status try_wider_limits(Rewriter *rewriter, const PlanNode *node,
                                          ColumnSet needed, PlanNode **out) {
    Plan *plan = rewriter->plan;
    LIST_EACH (candidate, &rewriter->candidates) {
        const LimitPlan *wide = limit_of(candidate);
        if (wide == NULL || !limit_contains(wide, &node->limit)) {
            continue;
        }
        PlanNode *wider = tree_limit(plan, node->children.items[0], wide->offset, wide->count);
        TRY(try_views(rewriter, wider, needed, false, out));
        if (*out != NULL) {
            *out = tree_limit(plan, *out, node->limit.offset - wide->offset, node->limit.count);
            break;
        }
    }
    return OK;
}

/* The largest subtree that a view can answer goes first. A node that has been seen as part of its
 * parent's pattern has nothing to offer alone. */
MUST_CHECK static Status rewrite_tree(Rewriter *rewriter, PlanNode **place, ColumnSet needed,
                                      bool is_seen) {
    Plan *plan = rewriter->plan;
    PlanNode *node = *place;
    PlanNode *answer = NULL;
    TRY(query_check(plan->query));
    if (node->kind == PLAN_AGGREGATE) {
        TRY(try_views(rewriter, node, needed, true, &answer));
    }
    if (answer == NULL && !is_seen && node->kind != PLAN_WRITE && node->kind != PLAN_VALIDATE) {
        TRY(try_views(rewriter, node, needed, false, &answer));
    }
    if (answer == NULL && node->kind == PLAN_LIMIT) {
        TRY(try_wider_limits(rewriter, node, needed, &answer));
    }
    *place = answer != NULL ? answer : node;
    if (answer != NULL || node->stored != NULL || node->kind == PLAN_RECURSION) {
        return OK;
    }
    needed = column_set_copy(plan, needed);
    node_add_reads(plan, node, &needed);
    if (node->kind == PLAN_JOIN) {
        ColumnList outer = tree_free_columns(plan, node->children.items[1]);
        LIST_EACH (column, &outer) {
            column_set_add(plan, &needed, *column);
        }
    }
    LIST_EACH (child, &node->children) {
        TRY(rewrite_tree(rewriter, child, needed,
                         node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER));
    }
    return OK;
}

MUST_CHECK static Status rewrite_once(Rewriter *rewriter) {
    Plan *plan = rewriter->plan;
    SubplanList subplans = list_subplans(plan);
    rewriter->has_changed = false;
    survey_tree(rewriter, plan->root);
    LIST_EACH (subplan, &subplans) {
        survey_tree(rewriter, (*subplan)->root);
    }
    find_candidates(rewriter);
    if (rewriter->tried_counts[false] + rewriter->tried_counts[true] == 0) {
        return OK;
    }
    ColumnSet results = {0};
    LIST_EACH (result, &plan->results) {
        column_set_add(plan, &results, result->id);
    }
    TRY(rewrite_tree(rewriter, &plan->root, results, false));
    for (size_t index = subplans.count; index-- > 0;) {
        SubplanList remaining = list_subplans(plan);
        SharedSubplan *subplan = subplans.items[index];
        if (subplan->number < remaining.count && remaining.items[subplan->number] == subplan) {
            TRY(rewrite_tree(rewriter, &subplan->root, rewriter->shared_columns, false));
        }
    }
    return OK;
}

/* Appends nothing for a view that the user may not know of. */
static void append_view(const Rewriter *rewriter, const Candidate *candidate, Text *line) {
    const KnownView *view = candidate->view;
    TableName known;
    if (!is_known(rewriter, view, &known)) {
        return;
    }
    bool is_chosen = candidate->outcome == OUTCOME_CHOSEN;
    const char *pieces[] = {line->length > 0 ? ", " : "  ", "internal.", known.database, ".",
                            known.name};
    for (size_t index = 0; index < COUNT_OF(pieces); index++) {
        text_append(line, pieces[index]);
    }
    const char *name = view_short_name(view->name.name);
    if (view->rule.owner_id != 0) {
        text_printf(line, ".%s", name);
    }
    if (candidate->outcome != OUTCOME_FAILED) {
        text_append(line, is_chosen ? " chose" : " not chose: another way reads fewer rows");
    }
    if (view->rule.owner_id != 0 && is_chosen) {
        text_printf(line, ", TABLE: %s.%s(%s)", known.database, known.name, name);
    }
}

/* Views that failed for one reason share a line. */
static void describe(const Rewriter *rewriter, Candidate *first, Text *text) {
    const Candidate *end = rewriter->candidates.items + rewriter->candidates.count;
    bool has_failed = first->outcome == OUTCOME_FAILED;
    Text line = {.arena = text->arena};
    append_view(rewriter, first, &line);
    for (Candidate *other = first + 1; has_failed && other < end; other++) {
        if (other->outcome == OUTCOME_FAILED && other->reason == first->reason) {
            append_view(rewriter, other, &line);
            other->outcome = OUTCOME_UNRELATED;
        }
    }
    if (line.length > 0) {
        text_printf(text, "%s%s%s\n", text_string(&line), has_failed ? " fail: " : "",
                    has_failed ? first->reason : "");
    }
}

/* The headings are Doris's. */
static void write_footnote(void *context, Text *out) {
    const Rewriter *rewriter = context;
    static const char *const headings[] = {
        [OUTCOME_CHOSEN] = "MaterializedViewRewriteSuccessAndChose",
        [OUTCOME_PASSED_OVER] = "MaterializedViewRewriteSuccessButNotChose",
        [OUTCOME_FAILED] = "MaterializedViewRewriteFail"};
    Text text = {.arena = rewriter->plan->query->arena};
    bool has_any = false;
    text_append(&text, "\n========== MATERIALIZATIONS ==========\n");
    for (Outcome outcome = OUTCOME_CHOSEN; outcome > OUTCOME_UNRELATED; outcome--) {
        text_printf(&text, "%s:\n", headings[outcome]);
        size_t length = text.length;
        LIST_EACH (candidate, &rewriter->candidates) {
            if (candidate->outcome == outcome) {
                describe(rewriter, candidate, &text);
            }
        }
        has_any |= text.length > length;
    }
    text_append(out, has_any ? text_string(&text) : "");
}

Status views_rewrite(Plan *plan, const RewriteOptions *options) {
    Query *query = plan->query;
    const KnownViews *views = registry_pin(options->registry, query->arena);
    if (views == NULL) {
        return OK;
    }
    Rewriter rewriter = {plan, .options = options};
    rewriter.candidates.items = ARENA_ARRAY(query->arena, Candidate, views->count);
    for (; rewriter.candidates.count < views->count; rewriter.candidates.count++) {
        rewriter.candidates.items[rewriter.candidates.count].view =
            views->items[rewriter.candidates.count];
    }
    size_t round_count =
        query->settings->enable_materialized_view_nest_rewrite ? NESTED_ROUNDS_MAX : 1;
    for (size_t round = 0; round < round_count && (round == 0 || rewriter.has_changed); round++) {
        TRY(rewrite_once(&rewriter));
        plan->reads_views |= rewriter.has_changed;
    }
    rewriter.options = arena_copy(query->arena, options, sizeof *options);
    plan->write_footnote = write_footnote;
    plan->footnote_context = arena_copy(query->arena, &rewriter, sizeof rewriter);
    return OK;
}
