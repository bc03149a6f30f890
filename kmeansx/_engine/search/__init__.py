"""The search for low inertia that `algorithm="fast"` and `refine` share. See docs/fast.md.

It works on a sketch of the rows, which is rough but the same on every CPU. What it finds is
a set of centers, and the exact assignment has the last word.
"""
