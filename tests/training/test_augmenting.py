import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.models import TokenTriple
from triplekit.text.examples import Example
from triplekit.text.windows import Window
from triplekit.training.augmenting import (
    EntitySwapper,
    joined,
    paired_up,
    rare_copies,
    without_period,
)
from triplekit.training.corpus import Sources
from triplekit.training.plan import Request, plan_new_run

OPEN, CLOSE = 101, 102


def example(tokens, *triples, entities=()):
    return Example(
        0,
        Window(0, len(tokens)),
        [OPEN, *tokens, CLOSE],
        [TokenTriple(*t) for t in triples],
        [*entities],
    )


@st.composite
def examples(draw):
    """Few distinct tokens, so that names repeat, nest and overlap."""
    tokens = draw(st.lists(st.integers(1, 6), min_size=1, max_size=14))
    spans = st.integers(1, len(tokens)).flatmap(
        lambda first: st.tuples(st.just(first), st.integers(first, min(first + 2, len(tokens))))
    )
    triples = draw(st.lists(st.tuples(spans, spans, st.integers(0, 1)), max_size=3, unique=True))
    entities = sorted({(*subject, 0) for subject, _, _ in triples})
    return example(tokens, *((*s, *o, relation) for s, o, relation in triples), entities=entities)


def facts(item):
    def name(first, last):
        return tuple(item.token_ids[first : last + 1])

    return [(name(*t[:2]), t.relation, name(*t[2:4])) for t in item.triples]


@settings(derandomize=True, deadline=None)
@given(st.lists(examples(), min_size=1, max_size=5), st.integers(0, 99))
def test_a_swap_keeps_each_label_on_a_known_name_within_the_length(items, seed):
    known = {
        name for item in items for subject, _, object_ in facts(item) for name in (subject, object_)
    }
    swap = EntitySwapper(items, 1.0)
    for item in items:
        new = swap(item, 16, np.random.default_rng(seed))
        assert len(new.token_ids) <= 16 and (new.token_ids[0], new.token_ids[-1]) == (OPEN, CLOSE)
        assert [t.relation for t in new.triples] == [t.relation for t in item.triples]
        assert {name for subject, _, object_ in facts(new) for name in (subject, object_)} <= known
        assert {entity[:2] for entity in new.entities} == {triple[:2] for triple in new.triples}


def test_a_swap_renames_every_mention_with_a_name_of_the_same_role():
    item = example([7, 20, 8, 21, 7], (1, 1, 3, 3, 0))
    others = [example([4, 5, 8], (1, 2, 3, 3, 0)), example([6, 9], (1, 1, 2, 2, 1))]
    swap = EntitySwapper([item, *others], 1.0)
    results = {
        tuple(swap(item, 99, np.random.default_rng(seed)).token_ids[1:-1]) for seed in range(30)
    }
    assert results == {(7, 20, 8, 21, 7), (4, 5, 20, 8, 21, 4, 5)}


@settings(derandomize=True, deadline=None)
@given(examples(), examples())
def test_a_joined_window_has_the_facts_of_both(left, right):
    both = joined(left, right)
    assert both.token_ids == [OPEN, *left.token_ids[1:-1], *right.token_ids[1:-1], CLOSE]
    assert facts(both) == facts(left) + facts(right)
    assert {entity[:2] for entity in both.entities} == {triple[:2] for triple in both.triples}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(3, 40), min_size=1), st.floats(0, 1))
def test_pairing_loses_no_window_and_makes_none_longer_than_the_longest(lengths, share):
    groups = paired_up(lengths, share, np.random.default_rng(0))
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    assert max(sum(lengths[index] - 2 for index in group) + 2 for group in groups) == max(lengths)


@pytest.mark.parametrize(
    ("windows", "copies"),
    [([2000, 30, 5, 1], {2: 5, 3: 3}), ([20, 1], {}), ([2] * 1000, {})],
    ids=str,
)
def test_only_relations_that_are_rare_for_their_data_are_repeated(windows, copies):
    items = [
        example([1], (1, 1, 1, 1, relation))
        for relation, count in enumerate(windows)
        for _ in range(count)
    ]
    assert (
        Counter(item.triples[0].relation for item in rare_copies([*items, example([1])], 0.01))
        == copies
    )


def batches_of(tmp_path, backbone, between, model="tdeer", **settings):
    names = ["Ann", "Bob", "Ann Bob Lee"]
    rows = [
        {
            "text": f"{name} left{between} Rome{' is far' * extra}.",
            "triples": [[name, f"r{index}", "Rome"]],
        }
        for index in range(20)
        for name in names
        for extra in (0, 12)
    ]
    for row in rows:
        row["triples"] = [
            dict(zip(("subject", "relation", "object"), row["triples"][0], strict=True))
        ]
    path = tmp_path / "train.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return plan_new_run(
        Request(model, Sources.of(None, path, path), str(backbone), None, None, settings)
    ).batches


def rows_of(batches, epoch):
    steps = range(epoch * batches.steps_per_epoch, (epoch + 1) * batches.steps_per_epoch)
    return [row for step in steps for row in batches.examples_at(step)]


def test_each_epoch_has_every_label_in_new_pairs_and_the_same_shapes(
    tmp_path, tiny_backbone, model
):
    batches = batches_of(tmp_path, tiny_backbone, ". It was", model)
    pairs = []
    for epoch in (0, 1):
        relations = [
            tuple(triple.relation for triple in row.triples) for row in rows_of(batches, epoch)
        ]
        assert Counter(relation for row in relations for relation in row) == dict.fromkeys(
            range(20), 6
        )
        pairs.append({row for row in relations if len(row) == 2})
    assert pairs[0] and pairs[0] != pairs[1]
    steps = range(3 * batches.steps_per_epoch)
    shapes = {
        tuple(array.shape for part in batches[step] for array in part.values()) for step in steps
    }
    assert len(shapes) == len(batches.buckets)


def test_texts_are_joined_and_lose_periods_as_real_ones_do(tmp_path, tiny_backbone):
    rows = rows_of(batches_of(tmp_path, tiny_backbone, ""), 0)
    assert {len(row.triples) for row in rows} == {1, 2}
    assert {row.ends_with_period for row in rows} == {False, True}


def test_a_period_is_dropped_unless_a_name_ends_with_it():
    example = Example(0, None, [1, 5, 6, 7, 2], [], [(1, 2, 0)], ends_with_period=True)
    assert without_period(example).token_ids == [1, 5, 6, 2]
    assert without_period(without_period(example)).token_ids == [1, 5, 6, 2]
    assert without_period(replace(example, entities=[(2, 3, 0)])).token_ids == example.token_ids
