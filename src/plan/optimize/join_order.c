/* Chooses the order of joins, and which side of each is built: by dynamic programming over sets of
 * inputs where they are few, and greedily otherwise. Costs are counted in probed rows. */
#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/optimize/estimate.h"
#include "plan/optimize/join_graph.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    EXHAUSTIVE_INPUTS_MAX = 11
};

static const double OUTPUT_COST = 0.5;
/* A probe costs up to this much more, as the table grows to so many rows and leaves the cache. */
static const double CACHE_MISS_COST = 2;
static const double UNCACHED_ROWS = 1e6;
/* What it costs a scan to drop a row by a join's filter, as a share of what the row would have. */
static const double FILTERING_SHARE = 0.08;

/* A way to join some inputs. */
typedef struct Order {
    InputSet inputs;
    const struct Order *probed; /* NULL for a single input, as is the next. */
    const struct Order *built;
    size_t driver; /* The input whose rows flow through all the probes. */
    double rows;
    double flow_cost; /* What would shrink with the driver, were a later join to filter it. */
    double fixed_cost;
} Order;

static double cost_of(const Order *order) {
    return order->flow_cost + order->fixed_cost;
}

static Order single_input(const JoinGraph *graph, size_t index) {
    const JoinInput *input = &graph->inputs.items[index];
    return (Order){.inputs = input_bit(index),
                   .driver = index,
                   .rows = input->node->estimated_rows,
                   .flow_cost = input->work};
}

/* The input, if the order is nothing but an attachment. */
static const JoinInput *lone_attachment(const JoinGraph *graph, const Order *order) {
    const JoinInput *input = &graph->inputs.items[order->driver];
    return order->probed == NULL && input->attachment != NULL ? input : NULL;
}

/* How two orders meet. */
typedef struct Meeting {
    bool is_allowed;
    bool is_connected;
    bool has_keys;
    double passed_share; /* Of the probing driver's rows, by the join's filter. */
} Meeting;

static void follow_links(const JoinGraph *graph, const Order *probed, const Order *built,
                         Meeting *meeting) {
    LIST_EACH (link, &graph->links) {
        bool is_first_probed = (input_bit(link->ends[0].input) & probed->inputs) != 0;
        const JoinTerm *near = &link->ends[is_first_probed ? 0 : 1];
        const JoinTerm *far = &link->ends[is_first_probed ? 1 : 0];
        if ((input_bit(near->input) & probed->inputs) == 0 ||
            (input_bit(far->input) & built->inputs) == 0) {
            continue;
        }
        meeting->has_keys = true;
        if (near->takes_filter && near->input == probed->driver) {
            double share = fmin(far->present, built->rows) / fmax(near->domain, far->domain);
            meeting->passed_share = fmin(meeting->passed_share, share);
        }
    }
}

static Meeting meet(const JoinGraph *graph, const Order *probed, const Order *built) {
    Meeting meeting = {.is_allowed = true, .passed_share = 1};
    follow_links(graph, probed, built, &meeting);
    const JoinInput *as_built = lone_attachment(graph, built);
    const JoinInput *as_probed = lone_attachment(graph, probed);
    const JoinInput *attached = as_built != NULL ? as_built : as_probed;
    meeting.is_connected = meeting.has_keys || attached != NULL;
    if (attached != NULL) {
        JoinKind kind = attached->attachment->join.kind;
        InputSet host = as_built != NULL ? probed->inputs : built->inputs;
        bool can_flip = as_built == NULL && kind != JOIN_MARK && kind != JOIN_SINGLE;
        meeting.is_allowed = (attached->required & ~host) == 0 && (as_probed == NULL || can_flip);
        meeting.passed_share = as_probed != NULL || kind == JOIN_SEMI ? meeting.passed_share : 1;
    }
    for (size_t index = 0; !meeting.is_connected && index < graph->predicates.count; index++) {
        InputSet reads = graph->predicates.items[index].reads;
        meeting.is_connected = (reads & ~(probed->inputs | built->inputs)) == 0 &&
                               (reads & probed->inputs) != 0 && (reads & built->inputs) != 0;
    }
    return meeting;
}

static Order combine(const Order *probed, const Order *built, Meeting meeting, double rows) {
    double probe_cost = meeting.has_keys
                            ? 1 + (CACHE_MISS_COST * fmin(1, built->rows / UNCACHED_ROWS))
                            : built->rows;
    double flow_cost = probed->flow_cost + (probed->rows * probe_cost);
    double filtering_cost = probed->flow_cost * (1 - meeting.passed_share) * FILTERING_SHARE;
    return (Order){
        .inputs = probed->inputs | built->inputs,
        .probed = probed,
        .built = built,
        .driver = probed->driver,
        .rows = rows,
        .flow_cost = (flow_cost * meeting.passed_share) + (rows * OUTPUT_COST),
        .fixed_cost =
            probed->fixed_cost + cost_of(built) + (built->rows * BUILD_COST) + filtering_cost,
    };
}

/* Finds the best order of each set of inputs that can be joined without a cross product. */
static void order_all_sets(const JoinGraph *graph, const Order **best, InputSet all) {
    for (InputSet set = 3; set <= all; set++) {
        Order found = {0};
        for (InputSet part = (set - 1) & set; part != 0; part = (part - 1) & set) {
            if (best[part] == NULL || best[set ^ part] == NULL) {
                continue;
            }
            Meeting meeting = meet(graph, best[part], best[set ^ part]);
            if (meeting.is_allowed && meeting.is_connected) {
                double rows = found.inputs != 0 ? found.rows : join_graph_rows(graph, set);
                Order order = combine(best[part], best[set ^ part], meeting, rows);
                found = found.inputs == 0 || cost_of(&order) < cost_of(&found) ? order : found;
            }
        }
        if (found.inputs != 0) {
            best[set] = arena_copy(graph->plan->query->arena, &found, sizeof found);
        }
    }
}

typedef LIST(const Order *) OrderList;

/* Replaces single inputs by the best orders of the largest connected sets. */
static void order_exhaustively(const JoinGraph *graph, OrderList *orders) {
    InputSet all = input_bit(graph->inputs.count) - 1;
    const Order **best = ARENA_ARRAY(graph->plan->query->arena, const Order *, all + 1);
    LIST_EACH (order, orders) {
        best[(*order)->inputs] = *order;
    }
    order_all_sets(graph, best, all);
    orders->count = 0;
    for (InputSet rest = all; rest != 0;) {
        InputSet largest = 0;
        for (InputSet set = rest; set != 0; set = (set - 1) & rest) {
            if (best[set] != NULL && __builtin_popcountll(set) > __builtin_popcountll(largest)) {
                largest = set;
            }
        }
        orders->items[orders->count++] = best[largest];
        rest ^= largest;
    }
}

/* A join of two orders that the greedy search might make. */
typedef struct Candidate {
    Order order; /* Of no inputs if the join is not allowed. */
    bool is_connected;
} Candidate;

static Candidate weigh(const JoinGraph *graph, const Order *probed, const Order *built) {
    Meeting meeting = meet(graph, probed, built);
    if (!meeting.is_allowed) {
        return (Candidate){0};
    }
    double rows = join_graph_rows(graph, probed->inputs | built->inputs);
    return (Candidate){combine(probed, built, meeting, rows), meeting.is_connected};
}

/* Cross products come last. Without the optimizer, nothing else disturbs the written order. */
static bool is_better(const JoinGraph *graph, const Candidate *candidate, const Candidate *than) {
    if (than == NULL || candidate->is_connected != than->is_connected) {
        return than == NULL || candidate->is_connected;
    }
    const Order *own = &candidate->order;
    const Order *other = &than->order;
    return graph->plan->query->settings->enable_optimizer &&
           (own->rows < other->rows || (own->rows == other->rows && cost_of(own) < cost_of(other)));
}

/* Keeps joining the two orders that give the fewest rows, until only the first is left. */
static void order_greedily(const JoinGraph *graph, OrderList orders) {
    Arena *arena = graph->plan->query->arena;
    size_t count = orders.count;
    Candidate *pairs = ARENA_ARRAY(arena, Candidate, count > 1 ? count * count : 0);
    size_t changed = 0;
    for (size_t step = 1; step < count; step++) {
        const Candidate *best = NULL;
        for (size_t pair = 0; pair < count * count; pair++) {
            const Order *probed = orders.items[pair / count];
            const Order *built = orders.items[pair % count];
            if (probed == NULL || built == NULL || probed == built) {
                continue;
            }
            if (step == 1 || pair / count == changed || pair % count == changed) {
                pairs[pair] = weigh(graph, probed, built);
            }
            if (pairs[pair].order.inputs != 0 && is_better(graph, &pairs[pair], best)) {
                best = &pairs[pair];
            }
        }
        ASSERT(best != NULL);
        size_t chosen = (size_t)(best - pairs);
        changed = LESSER(chosen / count, chosen % count);
        orders.items[changed] = arena_copy(arena, &best->order, sizeof best->order);
        orders.items[GREATER(chosen / count, chosen % count)] = NULL;
    }
}

/* Prefers the driver's term, since it is the driver that the join should filter. */
static const Expr *find_term(const JoinGraph *graph, const Order *order, size_t group) {
    if (order->probed != NULL) {
        const Expr *term = find_term(graph, order->probed, group);
        return term != NULL ? term : find_term(graph, order->built, group);
    }
    LIST_EACH (term, &graph->inputs.items[order->driver].terms) {
        if (term->group == group) {
            return term->expr;
        }
    }
    return NULL;
}

MUST_CHECK static Status add_equalities(const JoinGraph *graph, const Order *order,
                                        ExprList *conditions) {
    for (size_t group = 0; group < graph->group_count; group++) {
        const Expr *probed = find_term(graph, order->probed, group);
        const Expr *built = find_term(graph, order->built, group);
        if (probed != NULL && built != NULL) {
            TRY(conjuncts_add_comparison(graph->plan, conditions, COMPARE_EQUAL, probed, built));
        }
    }
    return OK;
}

MUST_CHECK static Status assemble(JoinGraph *graph, const Order *order, PlanNode **out) {
    Plan *plan = graph->plan;
    if (order->probed == NULL) {
        *out = graph->inputs.items[order->driver].node;
        return OK;
    }
    PlanNode *probed;
    PlanNode *built;
    TRY(assemble(graph, order->probed, &probed));
    TRY(assemble(graph, order->built, &built));
    ExprList conditions = {0};
    LIST_EACH (predicate, &graph->predicates) {
        if (!predicate->is_placed && (predicate->reads & ~order->inputs) == 0) {
            predicate->is_placed = true;
            LIST_PUSH(plan->query->arena, &conditions, predicate->expr);
        }
    }
    const JoinInput *flipped = lone_attachment(graph, order->probed);
    const JoinInput *attached = flipped != NULL ? flipped : lone_attachment(graph, order->built);
    if (attached == NULL) {
        TRY(add_equalities(graph, order, &conditions));
        *out = tree_join(plan, JOIN_INNER, probed, built, conditions);
    } else {
        PlanNode *join = attached->attachment;
        join->children.items[0] = flipped != NULL ? built : probed;
        join->estimated_rows = fmax(1, join->children.items[0]->estimated_rows * attached->fanout);
        if (flipped != NULL) {
            tree_flip_join(join);
        }
        *out = tree_filter(plan, join, conditions);
    }
    (*out)->estimated_rows = order->rows;
    return OK;
}

MUST_CHECK static Status order_input(Plan *plan, PlanNode **node);

MUST_CHECK static Status order_run(Plan *plan, PlanNode **node) {
    JoinGraph graph;
    TRY(chain_long_run(plan, node));
    TRY(join_graph_build(plan, *node, order_input, &graph));
    OrderList orders = {0};
    for (size_t input = 0; input < graph.inputs.count; input++) {
        Order order = single_input(&graph, input);
        LIST_PUSH(plan->query->arena, &orders,
                  arena_copy(plan->query->arena, &order, sizeof order));
    }
    if (plan->query->settings->enable_optimizer && orders.count <= EXHAUSTIVE_INPUTS_MAX) {
        order_exhaustively(&graph, &orders);
    }
    order_greedily(&graph, orders);
    return assemble(&graph, orders.items[0], node);
}

/* Samples take time, so they are tried only where the size of a hash table depends on them. */
MUST_CHECK static Status order_tree(Plan *plan, PlanNode **node, bool is_hashed) {
    TRY(query_check(plan->query));
    if (join_graph_takes(*node)) {
        return order_run(plan, node);
    }
    PlanNode *self = *node;
    bool is_optimizing = plan->query->settings->enable_optimizer;
    LIST_EACH (child, &self->children) {
        TRY(order_tree(plan, child,
                       is_hashed || self->kind == PLAN_JOIN ||
                           (self->kind == PLAN_AGGREGATE && self->aggregate.keys.count > 0)));
    }
    estimate_node(plan, self, is_hashed && is_optimizing);
    if (self->kind == PLAN_JOIN && is_optimizing) {
        build_smaller_side(self);
    }
    return OK;
}

static Status order_input(Plan *plan, PlanNode **node) {
    return order_tree(plan, node, true);
}

void build_smaller_side(PlanNode *join) {
    if (join->join.kind != JOIN_MARK && join->join.kind != JOIN_SINGLE &&
        join->children.items[0]->estimated_rows < join->children.items[1]->estimated_rows) {
        tree_flip_join(join);
    }
}

Status order_joins(Plan *plan, PlanNode **root) {
    return order_tree(plan, root, root != &plan->root);
}
