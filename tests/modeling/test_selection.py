import numpy as np

from triplekit.modeling.selection import has_stronger_twin


def test_of_triples_that_differ_only_in_their_edges_the_likeliest_stays():
    candidates = [  # The subject's and the object's tokens, the relation, the score, and the fate.
        ((2, 2, 5, 7), 0, 0.6, True),
        ((1, 2, 5, 7), 0, 0.9, False),
        ((1, 2, 6, 7), 0, 0.9, True),
        ((1, 2, 5, 7), 1, 0.5, False),
        ((1, 2, 8, 8), 0, 0.5, False),
        ((5, 7, 7, 7), 0, 0.5, False),
    ]
    *columns, expected = (np.array([column]) for column in zip(*candidates, strict=True))
    assert np.array_equal(has_stronger_twin(*columns), expected)
