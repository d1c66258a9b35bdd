#include "plan/optimize/join_graph.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/estimate.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Builder {
    JoinGraph *graph;
    size_t input_count; /* Those listed so far, and those still owed by the joins entered. */
    ExprList conditions;
    LIST(JoinTerm) terms;
} Builder;

bool join_graph_takes(const PlanNode *node) {
    if (node->kind != PLAN_FILTER && (node->kind != PLAN_JOIN || node->join.kind == JOIN_FULL)) {
        return false;
    }
    ExprList conditions = node->kind == PLAN_FILTER ? node->filter : node->join.conditions;
    LIST_EACH (condition, &conditions) {
        if ((*condition)->is_volatile) {
            return false;
        }
    }
    return node->kind == PLAN_JOIN || join_graph_takes(node->children.items[0]);
}

static InputSet inputs_before(size_t end) {
    return end == JOIN_INPUTS_MAX ? UINT64_MAX : input_bit(end) - 1;
}

static void take_apart(Builder *builder, PlanNode *node) {
    JoinGraph *graph = builder->graph;
    Arena *arena = graph->plan->query->arena;
    if (!join_graph_takes(node) || builder->input_count == JOIN_INPUTS_MAX) {
        LIST_PUSH(arena, &graph->inputs, {.node = node});
        return;
    }
    size_t first = graph->inputs.count;
    builder->input_count += node->kind == PLAN_JOIN;
    take_apart(builder, node->children.items[0]);
    if (node->kind == PLAN_JOIN && node->join.kind != JOIN_INNER) {
        /* SINGLE must not fail for a row that the joins below it would have removed. */
        InputSet left = inputs_before(graph->inputs.count) & ~inputs_before(first);
        LIST_PUSH(arena, &graph->inputs,
                  {.node = node->children.items[1],
                   .attachment = node,
                   .required = node->join.kind == JOIN_SINGLE ? left : 0});
        return;
    }
    if (node->kind == PLAN_JOIN) {
        take_apart(builder, node->children.items[1]);
    }
    ExprList conditions = node->kind == PLAN_FILTER ? node->filter : node->join.conditions;
    LIST_EACH (condition, &conditions) {
        LIST_PUSH(arena, &builder->conditions, *condition);
    }
}

static InputSet inputs_read(const JoinGraph *graph, const Expr *expr) {
    InputSet inputs = 0;
    for (size_t input = 0; input < graph->inputs.count; input++) {
        inputs |=
            column_set_touches(graph->inputs.items[input].columns, expr) ? input_bit(input) : 0;
    }
    return inputs;
}

/* Whether a join's filter on this column would get as far as a scan. */
static bool comes_from_scan(const PlanNode *node, ColumnId column) {
    if (node->kind == PLAN_SCAN) {
        LIST_EACH (scanned, &node->scan.columns) {
            if (scanned->id == column) {
                return true;
            }
        }
    } else if (node->kind == PLAN_AGGREGATE) {
        const Expr *key = substitution_find(node->aggregate.keys, column);
        return key != NULL && key->kind == EXPR_COLUMN &&
               comes_from_scan(node->children.items[0], key->column);
    } else if (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT || node->kind == PLAN_JOIN) {
        LIST_EACH (child, &node->children) {
            if (comes_from_scan(*child, column)) {
                return true;
            }
        }
    }
    return false;
}

/* The rows of aggregates' inputs count as built, and all others as probed. */
static double work_of(const PlanNode *node) {
    double work = node->estimated_rows * (node->kind == PLAN_SCAN ? 2 : 1);
    LIST_EACH (child, &node->children) {
        work += work_of(*child) + (node->kind == PLAN_AGGREGATE ? 3 * (*child)->estimated_rows : 0);
    }
    return work;
}

/* Whether `condition` equates two expressions that each read one input, and not the same. */
static bool read_link(const JoinGraph *graph, const Expr *condition, JoinLink *out) {
    if (condition->kind != EXPR_COMPARE || (condition->comparison != COMPARE_EQUAL &&
                                            condition->comparison != COMPARE_NULL_SAFE_EQUAL)) {
        return false;
    }
    for (size_t end = 0; end < 2; end++) {
        const Expr *expr = condition->operands[end];
        InputSet inputs = inputs_read(graph, expr);
        if (__builtin_popcountll(inputs) != 1) {
            return false;
        }
        JoinTerm *term = &out->ends[end];
        *term = (JoinTerm){.expr = expr, .input = (size_t)__builtin_ctzll(inputs)};
        PlanNode *node = graph->inputs.items[term->input].node;
        term->domain = estimate_domain(graph->plan, expr, node);
        term->present = estimate_groups(graph->plan, node, (ExprList){.items = &expr, .count = 1});
        term->takes_filter =
            estimate_takes_filter(expr) && comes_from_scan(node, expr->sole_column->column);
    }
    return out->ends[0].input != out->ends[1].input;
}

typedef LIST(JoinLink) LinkList;

/* The rows of a term's input that are left by its own filters, and by those of the inputs that it
 * is joined to on other keys. */
static double rows_left(const JoinGraph *graph, LinkList links, const JoinTerm *term) {
    double share = 1;
    LIST_EACH (link, &links) {
        size_t near = link->ends[0].input == term->input ? 0 : 1;
        const JoinTerm *own = &link->ends[near];
        const JoinTerm *far = &link->ends[1 - near];
        if (own->input == term->input && !expr_equal(own->expr, term->expr)) {
            share = fmin(share, far->present / far->domain);
        }
    }
    return graph->inputs.items[term->input].node->estimated_rows * share;
}

static void confine_domains(const Builder *builder) {
    const JoinGraph *graph = builder->graph;
    LinkList links = {0};
    LIST_EACH (condition, &builder->conditions) {
        JoinLink link;
        if (read_link(graph, *condition, &link)) {
            LIST_PUSH(graph->plan->query->arena, &links, link);
        }
    }
    LIST_EACH (link, &links) {
        for (size_t end = 0; end < 2; end++) {
            const JoinTerm *term = &link->ends[end];
            estimate_confine(graph->plan, term->expr, rows_left(graph, links, term),
                             link->ends[1 - end].expr);
        }
    }
}

static size_t group_of(Builder *builder, JoinTerm term) {
    LIST_EACH (known, &builder->terms) {
        if (expr_equal(known->expr, term.expr)) {
            return known->group;
        }
    }
    term.group = builder->graph->group_count++;
    LIST_PUSH(builder->graph->plan->query->arena, &builder->terms, term);
    return term.group;
}

static void add_condition(Builder *builder, const Expr *condition) {
    JoinGraph *graph = builder->graph;
    Arena *arena = graph->plan->query->arena;
    JoinLink link;
    bool is_link = read_link(graph, condition, &link) &&
                   graph->inputs.items[link.ends[0].input].attachment == NULL &&
                   graph->inputs.items[link.ends[1].input].attachment == NULL;
    if (is_link && condition->comparison == COMPARE_EQUAL) {
        size_t kept = group_of(builder, link.ends[0]);
        size_t merged = group_of(builder, link.ends[1]);
        LIST_EACH (term, &builder->terms) {
            term->group = term->group == merged ? kept : term->group;
        }
        return;
    }
    JoinPredicate predicate = {.expr = condition, .reads = inputs_read(graph, condition)};
    predicate.selectivity =
        is_link ? 1 / fmax(link.ends[0].domain, link.ends[1].domain)
                : estimate_selectivity(graph->plan, (ExprList){.items = &condition, .count = 1});
    LIST_PUSH(arena, &graph->predicates, predicate);
    if (is_link) {
        LIST_PUSH(arena, &graph->links, link);
    }
}

/* Gives an input its term of a group. A second one is an equality within that input. */
MUST_CHECK static Status add_term(JoinGraph *graph, const JoinTerm *term) {
    Plan *plan = graph->plan;
    JoinInput *input = &graph->inputs.items[term->input];
    LIST_EACH (known, &input->terms) {
        if (known->group == term->group) {
            ExprList equality = {0};
            TRY(conjuncts_add_comparison(plan, &equality, COMPARE_EQUAL, known->expr, term->expr));
            input->node = tree_filter(plan, input->node, equality);
            estimate_node(plan, input->node, false);
            return OK;
        }
    }
    LIST_EACH (other, &graph->inputs) {
        LIST_EACH (known, &other->terms) {
            if (known->group == term->group) {
                LIST_PUSH(plan->query->arena, &graph->links, {{*known, *term}});
            }
        }
    }
    LIST_PUSH(plan->query->arena, &input->terms, *term);
    return OK;
}

static void describe_attachment(JoinGraph *graph, size_t index) {
    JoinInput *input = &graph->inputs.items[index];
    PlanNode *join = input->attachment;
    join->children.items[1] = input->node;
    ExprSlots slots = node_expr_slots(graph->plan, join);
    LIST_EACH (slot, &slots) {
        JoinLink link;
        input->required |= inputs_read(graph, **slot) & ~input_bit(index);
        if (read_link(graph, **slot, &link) &&
            (link.ends[0].input == index || link.ends[1].input == index)) {
            LIST_PUSH(graph->plan->query->arena, &graph->links, link);
        }
    }
    /* Its left child has yet to be chosen, so the first input that it reads stands in. */
    size_t stand_in = input->required == 0 ? 0 : (size_t)__builtin_ctzll(input->required);
    join->children.items[0] = graph->inputs.items[stand_in].node;
    input->fanout = estimate_fanout(graph->plan, join);
}

static void sort_by_size(JoinGraph *graph) {
    const JoinInput *inputs = graph->inputs.items;
    size_t *order = ARENA_ARRAY(graph->plan->query->arena, size_t, graph->inputs.count);
    for (size_t input = 0; input < graph->inputs.count; input++) {
        double rows = estimate_base_rows(inputs[input].node);
        size_t place = input;
        for (; place > 0 && estimate_base_rows(inputs[order[place - 1]].node) < rows; place--) {
            order[place] = order[place - 1];
        }
        order[place] = input;
    }
    graph->by_size = order;
}

Status join_graph_build(Plan *plan, PlanNode *root, Status (*prepare)(Plan *plan, PlanNode **input),
                        JoinGraph *out) {
    *out = (JoinGraph){.plan = plan};
    Builder builder = {.graph = out, .input_count = 1};
    take_apart(&builder, root);
    LIST_EACH (input, &out->inputs) {
        TRY(prepare(plan, &input->node));
        input->columns = tree_column_set(plan, input->node);
        input->work = work_of(input->node);
        if (input->attachment != NULL && input->attachment->join.kind == JOIN_MARK) {
            column_set_add(plan, &input->columns, input->attachment->join.mark);
        }
    }
    confine_domains(&builder);
    LIST_EACH (condition, &builder.conditions) {
        add_condition(&builder, *condition);
    }
    LIST_EACH (term, &builder.terms) {
        TRY(add_term(out, term));
    }
    for (size_t input = 0; input < out->inputs.count; input++) {
        if (out->inputs.items[input].attachment != NULL) {
            describe_attachment(out, input);
        }
    }
    sort_by_size(out);
    out->least_domain = ARENA_ARRAY(plan->query->arena, double, out->group_count);
    out->holders = ARENA_ARRAY(plan->query->arena, InputSet, out->group_count);
    return OK;
}

/* The rows that an input of an inner join gives for each row of the larger ones before it. */
static double fanout_of(const JoinGraph *graph, size_t index) {
    const JoinInput *input = &graph->inputs.items[index];
    double domain = 1;
    double widest = 1;
    InputSet sharing_all = UINT64_MAX;
    LIST_EACH (term, &input->terms) {
        double *least = &graph->least_domain[term->group];
        InputSet *holders = &graph->holders[term->group];
        if (*holders != 0) {
            domain *= fmax(*least, term->domain);
            widest = fmax(widest, fmax(*least, term->domain));
            sharing_all &= *holders;
        }
        *least = *holders == 0 ? term->domain : fmin(*least, term->domain);
        *holders |= input_bit(index);
    }
    /* Several terms shared with one table are a compound key, and far from independent. */
    if (sharing_all != 0) {
        domain = fmin(domain, fmax(widest, estimate_base_rows(input->node)));
    }
    return input->node->estimated_rows / domain;
}

double join_graph_rows(const JoinGraph *graph, InputSet inputs) {
    memset(graph->holders, 0, graph->group_count * sizeof *graph->holders);
    double rows = 1;
    for (size_t rank = 0; rank < graph->inputs.count; rank++) {
        size_t index = graph->by_size[rank];
        const JoinInput *input = &graph->inputs.items[index];
        if ((inputs & input_bit(index)) != 0) {
            rows *= input->attachment != NULL ? input->fanout : fanout_of(graph, index);
        }
    }
    LIST_EACH (predicate, &graph->predicates) {
        rows *= (predicate->reads & ~inputs) == 0 ? predicate->selectivity : 1;
    }
    return fmin(fmax(rows, 1), ESTIMATED_ROWS_MAX);
}
