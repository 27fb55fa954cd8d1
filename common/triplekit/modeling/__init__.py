"""The parts that every network shares.

They use `keras.ops` alone, so they run on any Keras backend.

Shape letters, here and in the model packages:
    B windows in a batch    L tokens in a window     H the backbone's width    R relations
    T gold triples          S sampled rows           E typed entities          K decoded triples
"""
