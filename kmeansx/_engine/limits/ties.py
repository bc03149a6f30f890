"""Prices that tie as few rows as can be, so that they alone give the labels."""

import numpy as np

from kmeansx._engine.limits.market import Market
from kmeansx._typing import Doubles, Indices

#: The prices move by at most this share of the mean cost.
MAX_NUDGE = 2.0**-24
#: A margin below this share of its terms would leave no room for that, and counts as a tie.
NEAR_TIE = 2.0**-36


def untied(market: Market) -> Doubles:
    """A shortest path leaves each row that it moved tied with its old cluster.

    So each cluster's price rises a little above those that its rows are tied with. Only a
    cycle of ties, as between copies of a row, cannot be undone.
    """
    lists, prices, labels = market.lists, market.prices, market.lists.labels
    k, sizes, limits, nets = len(prices), market.sizes, market.limits, lists.nets[0]
    room = MAX_NUDGE * float(np.abs(nets + prices[labels]).mean())
    terms, tails, heads = np.abs(nets) + np.abs(prices[labels]), [], []
    for centers, costs in zip(lists.centers.T, lists.costs.T, strict=True):
        margins = np.where(centers == labels, np.inf, costs - prices[centers] - nets)
        is_tied = margins <= NEAR_TIE * (terms + np.abs(prices[centers]))
        room = min(room, margins.min(where=~is_tied, initial=np.inf) / 2)
        tails.append(labels[is_tied])
        heads.append(centers[is_tied])
    # The clusters within their limits share the price 0. A cycle through node k keeps it so.
    free = np.flatnonzero((limits.least < sizes) & (sizes < limits.most))
    hub = np.full(len(free), k)
    ranks = heights(
        np.concatenate([*tails, free, hub]), np.concatenate([*heads, hub, free]), k + 1
    )
    nudged: Doubles = prices + (ranks[:k] - ranks[k]) * (room / (1 + ranks.max()))
    return nudged


def heights(tails: Indices, heads: Indices, count: int) -> Indices:
    """The longest path from each node of a graph, in which a cycle counts as one node."""
    from scipy.sparse import coo_array, csgraph  # slow, and few fits need it

    graph = coo_array((np.ones(len(tails)), (tails, heads)), (count, count)).tocsr()
    _, parts = csgraph.connected_components(graph, connection="strong")
    tails, heads = parts[tails], parts[heads]
    tails, heads = tails[tails != heads], heads[tails != heads]
    found = np.zeros(count, np.int64)
    while (found[tails] <= found[heads]).any():
        np.maximum.at(found, tails, found[heads] + 1)
    by_node: Indices = found[parts]
    return by_node
