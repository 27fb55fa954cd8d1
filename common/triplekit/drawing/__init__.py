"""All that is drawn: the notebook view, the two pages and the papers' figures.

A `Record` displays itself through `view`. So `view` and what it imports name the classes of
`records` in annotations only, and there is no circle of imports.
"""
