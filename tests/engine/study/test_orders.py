from itertools import pairwise, permutations, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.study.orders import shortfall, shuffle


def design(systems, bases):
    return list(product("ABCDEF"[:systems], map(str, range(bases))))


def clashes(labels, order):
    pairs = pairwise(labels[i] for i in order)
    return sum(a[0] == b[0] or a[1] == b[1] for a, b in pairs)


@given(st.integers(2, 6), st.integers(3, 50), st.integers(0, 10**6))
def test_no_neighbours_share_a_system_or_a_base(systems, bases, seed):
    labels = design(systems, bases)
    order = shuffle(labels, np.random.default_rng(seed))
    assert sorted(order) == list(range(len(labels)))
    assert clashes(labels, order) == 0
    assert shortfall(labels, order) is None


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from("123")), max_size=4))
def test_no_order_has_fewer_clashes(more):
    labels = [("A", "1"), ("B", "2"), *more]
    best = min(clashes(labels, order) for order in permutations(range(len(labels))))
    assert clashes(labels, shuffle(labels, np.random.default_rng(0))) == best


def test_any_stimulus_may_come_anywhere():
    random, labels = np.random.default_rng(1), design(4, 7)
    places = np.argsort([shuffle(labels, random) for _ in range(200)], axis=1)
    assert np.abs(places.mean(axis=0) - 13.5).max() < 2.5


def test_an_impossible_constraint_is_reported():
    random = np.random.default_rng(0)
    assert "1 of the 3 pairs" in shortfall(design(2, 2), shuffle(design(2, 2), random))
    assert "same base" in shortfall(design(4, 1), shuffle(design(4, 1), random))
    assert shortfall([("", "")] * 3, shuffle([("", "")] * 3, random)) is None
    assert shuffle([("A", "1")], random) == [0]
