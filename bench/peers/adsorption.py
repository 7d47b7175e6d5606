#!/usr/bin/env python3
"""Rank articles for every member as community/adsorb does, in scipy.sparse.

Reads the graph and the tuning from a JSON file. Prints each member's ten best
articles, and the median time of three runs.
"""

import importlib
import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

# Only Debian's Python has these two, so the type checker is not shown them.
np = importlib.import_module("numpy")
sparse = importlib.import_module("scipy.sparse")
Array = Any

BLOCK = 128  # members at a time
CUT_OFF = 10


def incidence(rows: list[list[int] | None], width: int) -> Array:
    columns = [column for row in rows for column in row or []]
    starts = np.cumsum([0] + [len(row or []) for row in rows])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(rows), width))


def degrees(matrix: Array) -> Array:
    return np.diff(matrix.indptr).astype(np.float32)


def damp(degree: Array, damping: float) -> Array:
    return np.maximum(degree, 1) ** np.float32(-damping)


def scaled(left: Array, matrix: Array, right: Array | None = None) -> Array:
    """Multiply each row, and each column, by its factor."""
    data = matrix.data * np.repeat(left, np.diff(matrix.indptr))
    if right is not None:
        data *= right[matrix.indices]
    return sparse.csr_matrix((data, matrix.indices, matrix.indptr), matrix.shape)


def greatest(matrix: Array) -> Array:
    """Return each row's greatest weight, or 1 if it has none."""
    found = np.maximum.reduceat(np.append(matrix.data, np.float32(0)), matrix.indptr[:-1])
    return np.where((np.diff(matrix.indptr) > 0) & (found > 0), found, 1)


def heaviest(matrix: Array, count: int) -> tuple[Array, Array]:
    """Return the nodes and weights of each row's heaviest, in no order, padded with zeros."""
    nodes = np.zeros((matrix.shape[0], count), np.int32)
    weights = np.zeros(nodes.shape, np.float32)
    for row, (start, end) in enumerate(zip(matrix.indptr, matrix.indptr[1:], strict=False)):
        data = matrix.data[start:end]
        kept = np.argpartition(data, -count)[-count:] if len(data) > count else np.arange(len(data))
        nodes[row, : len(kept)], weights[row, : len(kept)] = matrix.indices[start:end][kept], data[kept]
    return nodes, weights


def rows_of(nodes: Array, weights: Array, width: int) -> Array:
    held = weights > 0
    starts = np.append(0, np.cumsum(held.sum(1)))
    return sparse.csr_matrix((weights[held], nodes[held], starts), (len(nodes), width))


def without(matrix: Array, dropped: Array) -> Array:
    """Zero the weights that a dense mask marks."""
    matrix.data[dropped[np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices]] = 0
    return matrix


class Walk:
    def __init__(self, likes: Array, friends: Array, interests: Array, filed: Array, t: dict[str, Any]) -> None:
        self.t, self.likes, self.filed = t, likes, filed
        likers, by_category = likes.T.tocsr(), filed.T.tocsr()
        liking = damp(degrees(likes), t["MemberDamping"])
        friendly = damp(degrees(friends), t["FriendDamping"])
        self.trust = degrees(likes) / (degrees(likes) + t["EvenLikes"])
        self.likers, self.article_out = likers, damp(degrees(likers), t["ArticleDamping"])
        self.to_members = scaled(self.article_out, likers, liking)
        self.to_friends = scaled(t["FriendShare"] * friendly, friends, friendly)
        self.liked_in = damp(degrees(likers) + t["PopularityFloor"], t["PopularityDamping"])
        self.to_filed = scaled(np.ones(filed.shape[1], np.float32), by_category, damp(degrees(likers) + 1, -t["Appeal"]))
        self.category_out = damp(degrees(by_category), t["CategoryDamping"]) * (degrees(by_category) > 0)
        self.wanted = scaled(self.trust / np.maximum(likes @ degrees(filed), 1), likes @ filed) + scaled(
            (1 - self.trust) / np.maximum(degrees(interests), 1), interests
        )
        self.pairs, self.passed = self.circles()

    def circles(self) -> tuple[Array, Array]:
        """Return how many pairs like each article, and how much they pass to each other by their other likes."""
        likers, size = self.likers.copy(), np.minimum(degrees(self.likers), self.t["CircleSize"])
        place = np.arange(likers.nnz) - np.repeat(likers.indptr[:-1], np.diff(likers.indptr))
        likers.data[place >= self.t["CircleSize"]] = 0
        shared, pairs = scaled(size > 1, likers), size * (size - 1)
        shared.eliminate_zeros()
        shared = shared @ self.likes
        shared.data *= shared.data - 1
        return pairs, np.maximum(shared @ self.article_out - pairs * self.article_out, 0)

    def reach_members(self, likes: Array, block: slice) -> Array:
        size, members = likes.shape[0], self.likes.shape[0]
        alike = without(likes @ self.to_members, np.eye(size, members, block.start, bool))
        any_alike = alike @ np.ones(members, np.float32) > 0
        return alike + scaled(greatest(alike) / np.where(any_alike, self.trust[block], 1), self.to_friends[block])

    def rank(self, block: slice) -> Array:
        t, likes, trust, wanted = self.t, self.likes[block], self.trust[block], self.wanted[block]
        size, members = likes.shape[0], self.likes.shape[0]
        nodes, weights = heaviest(self.reach_members(likes, block), t["Members"] + 1)
        first_out = np.arange(size), weights.argmin(1)
        cut, weights[first_out] = t["Cut"] * weights[first_out], 0
        weights = np.sqrt(np.maximum(weights - cut[:, None], 0))
        by_members = rows_of(nodes, weights / np.maximum(weights.sum(1, keepdims=True), 1e-30), members) @ self.likes
        uncovered = likes + t["Covering"] * likes.multiply(by_members)
        uncovered.data **= -2
        alike = self.reach_members(uncovered, block)

        liked = likes.astype(bool).toarray()
        by_members.data *= self.liked_in[by_members.indices]
        by_members = without(by_members, liked)
        topics = heaviest(scaled(np.ones(size, np.float32), wanted, self.category_out), t["Categories"])
        by_topic = without(rows_of(*topics, wanted.shape[1]) @ self.to_filed, liked)
        share = (t["CategoryShare"] + (1 - trust) * t["NewcomerShare"]) * greatest(by_members) / greatest(by_topic)
        nodes, weights = heaviest(by_members + scaled(share, by_topic), t["Articles"])
        start = self.echo(nodes, weights, alike, degrees(likes))
        start -= t["Circles"] * trust[:, None] * np.log1p(self.closeness(nodes, weights))
        order = np.argsort(-self.balance(nodes, start, wanted, trust), axis=1)[:, :CUT_OFF]
        return np.take_along_axis(nodes, order, 1)

    def echo(self, nodes: Array, weights: Array, alike: Array, likes: Array) -> Array:
        """Return the logarithms of the weights, as those who like each article correct them."""
        t, articles = self.t, self.likers.shape[0]
        relative = weights / np.maximum(weights.max(1, keepdims=True), 1e-30)
        back = (rows_of(nodes, relative * self.article_out[nodes], articles) @ self.likers).toarray()
        there = alike.toarray()
        back *= there.sum(1, keepdims=True) / np.maximum(back.sum(1, keepdims=True), 1e-30)
        lack = (there - back) / np.maximum(there + back, 1e-30)
        ranked, rows = np.unique(nodes, return_inverse=True)
        summed = (self.likers[ranked] @ lack.T)[rows.reshape(nodes.shape), np.arange(len(nodes))[:, None]]
        correction = (t["Echo"] * likes / (likes + t["EchoLikes"]))[:, None] * summed / (degrees(self.likers)[nodes] + t["EchoFloor"])
        return np.log(np.maximum(relative, 1e-30)) + correction

    def closeness(self, nodes: Array, weights: Array) -> Array:
        """Return how close each article's circle is, where 1 is usual among those that are ranked."""
        pairs, passed, floor = self.pairs[nodes] * (weights > 0), self.passed[nodes] * (weights > 0), self.t["CircleFloor"]
        size = np.maximum(pairs + floor, 1)
        usual = (passed / size).sum(1, keepdims=True) / np.maximum((pairs / size).sum(1, keepdims=True), 1e-30)
        return np.where(usual > 0, (passed / np.maximum(usual, 1e-30) + floor) / size, 0)

    def balance(self, nodes: Array, start: Array, wanted: Array, trust: Array) -> Array:
        """Return the logarithms, balanced. Each member's categories are columns of their own."""
        t, (size, count) = self.t, nodes.shape
        edges = self.filed[nodes.ravel()]
        per_article = degrees(edges).reshape(size, count)
        owners = np.repeat(np.arange(size), per_article.sum(1).astype(int))
        pairs, columns = np.unique(owners * wanted.shape[1] + edges.indices, return_inverse=True)
        edges = sparse.csr_matrix((edges.data, columns, edges.indptr), (size * count, len(pairs)))
        want = wanted.toarray().ravel()[pairs] + t["Smoothing"]
        level, moving = start.copy(), np.ones(size, bool)
        for _ in range(t["MaxRounds"]):
            held = np.exp(t["Focus"] * level)
            total = np.maximum((held * per_article).sum(1), 1e-30)
            lack = np.log(want / (edges.T @ (held / total[:, None]).ravel() + t["Smoothing"]))
            raised = t["Balance"] * trust[:, None] * (edges @ lack).reshape(size, count) / np.maximum(per_article, 1)
            step = (start + raised - level) / 2 * moving[:, None]
            level += step
            moving = np.abs(step).max(1) > t["Tolerance"]
            if not moving.any():
                break
        return level


def main() -> None:
    graph = json.loads(Path(sys.argv[1]).read_text())
    members, articles = graph["members"], graph["articles"]
    matrices = (
        incidence([m["Likes"] for m in members], len(articles)),
        incidence([m["Friends"] for m in members], len(members)),
        incidence([m["Interests"] for m in members], graph["categories"]),
        incidence([a["Categories"] for a in articles], graph["categories"]),
    )
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        walk = Walk(*matrices, graph["tuning"])
        best = np.vstack([walk.rank(slice(first, first + BLOCK)) for first in range(0, len(members), BLOCK)])
        seconds.append(time.perf_counter() - started)
    json.dump({"seconds": statistics.median(seconds), "best": best.tolist()}, sys.stdout)


if __name__ == "__main__":
    main()
