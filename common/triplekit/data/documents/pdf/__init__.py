"""A PDF says only where each letter is drawn. These modules find its paragraphs again.

`pages` reads lines, `margins` drops running headers, `blocks` stacks lines and finds table rows,
`paragraphs` follows the text across lines and pages, and `hyphens` mends split words.
"""
