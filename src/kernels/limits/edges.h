/* The graph of the clusters. An edge holds the rows that could move along it, in a pairing heap
 * (Fredman et al. 1986) by what the move adds to the cost. Prices change no edge's order. */
#pragma once

#include "base/rows.h"

/* Moves and edges are numbered from 1. */
enum { NONE = 0 };

typedef struct {
    double cost;
    int32_t row, child, sibling;
} row_move;

typedef struct {
    double cost; /* of its top; infinite without one */
    int32_t from, to, top, next;
} edge;

typedef struct {
    const kx_shortlists *lists;
    int32_t *labels;
    row_move *moves;
    edge *edges;
    int32_t *first_edges; /* [k] */
    int32_t *table;       /* of edges, hashed by their ends */
    int32_t n_moves, max_moves, n_edges;
    int table_bits;
} cluster_graph;

INLINE cluster_graph open_graph(const kx_shortlists *lists, int32_t *labels, int64_t max_moves,
                                kx_arena *arena)
{
    int64_t max_edges = lesser(max_moves, lists->k * lists->k);
    int bits = 64 - __builtin_clzll(2 * max_edges - 1);
    return (cluster_graph){lists,
                           labels,
                           TAKE(arena, row_move, max_moves + 1),
                           TAKE(arena, edge, max_edges + 1),
                           TAKE_ZEROS(arena, int32_t, lists->k),
                           TAKE_ZEROS(arena, int32_t, (int64_t)1 << bits),
                           .max_moves = (int32_t)max_moves,
                           .table_bits = bits};
}

/* Where the table has that edge, or would. */
INLINE int32_t *find_edge(const cluster_graph *g, int32_t from, int32_t to)
{
    uint64_t at = ((uint64_t)from * g->lists->k + to) * 0x9e3779b97f4a7c15u >> (64 - g->table_bits);
    for (;; at = (at + 1) & (((uint64_t)1 << g->table_bits) - 1)) {
        const edge *e = &g->edges[g->table[at]];
        if (g->table[at] == NONE || (e->from == from && e->to == to)) return &g->table[at];
    }
}

INLINE int32_t meld(row_move *moves, int32_t a, int32_t b)
{
    if (a == NONE || b == NONE) return a + b;
    int32_t top = moves[b].cost < moves[a].cost ? b : a, other = a ^ b ^ top;
    moves[other].sibling = moves[top].child;
    moves[top].child = other;
    return top;
}

/* The children are melded in pairs from the first, and the pairs from the last. */
static int32_t without_top(row_move *moves, int32_t top)
{
    int32_t pairs = NONE;
    for (int32_t a = moves[top].child; a != NONE;) {
        int32_t b = moves[a].sibling, next = b == NONE ? NONE : moves[b].sibling;
        int32_t pair = meld(moves, a, b);
        moves[pair].sibling = pairs;
        pairs = pair;
        a = next;
    }
    top = NONE;
    while (pairs != NONE) {
        int32_t next = moves[pairs].sibling;
        top = meld(moves, top, pairs);
        pairs = next;
    }
    return top;
}

INLINE void add_move(cluster_graph *g, int32_t row, int32_t to, double cost)
{
    int32_t from = g->labels[row], *slot = find_edge(g, from, to);
    if (*slot == NONE) {
        g->edges[ *slot = ++g->n_edges] = (edge){INFINITY, from, to, NONE, g->first_edges[from]};
        g->first_edges[from] = *slot;
    }
    edge *e = &g->edges[*slot];
    g->moves[++g->n_moves] = (row_move){cost, row};
    e->top = meld(g->moves, e->top, g->n_moves);
    e->cost = cost < e->cost ? cost : e->cost;
}

INLINE double own_cost(const kx_shortlists *lists, int64_t row, int32_t own)
{
    int64_t at = row * lists->width;
    while (lists->centers[at] != own) at++;
    return lists->costs[at];
}

/* It adds fewer moves than a shortlist's width. Those of the row's old cluster stay in their heaps
 * until they come to the top. */
static void move_row(cluster_graph *g, int32_t row, int32_t to, const double *prices, double reach)
{
    const kx_shortlists *lists = g->lists;
    int32_t from = g->labels[row];
    double own = own_cost(lists, row, g->labels[row] = to);
    for (int64_t at = row * lists->width; at < (row + 1) * lists->width; at++) {
        int32_t c = lists->centers[at], number = *find_edge(g, from, c);
        if (number != NONE) {
            edge *e = &g->edges[number];
            while (e->top != NONE && g->labels[g->moves[e->top].row] != from)
                e->top = without_top(g->moves, e->top);
            e->cost = e->top == NONE ? INFINITY : g->moves[e->top].cost;
        }
        if (c != to && lists->costs[at] - own + (prices[to] - prices[c]) < reach)
            add_move(g, row, c, lists->costs[at] - own);
    }
}
