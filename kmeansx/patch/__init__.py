"""Puts kmeansx in the place of scikit-learn's k-means, for programs that stay as they are.

``python -m kmeansx.patch script.py ARGS`` and ``python -m kmeansx.patch -m module ARGS`` run a
program that way. Importing this module patches nothing.
"""

from kmeansx.patch._names import apply, is_applied, undo

__all__ = ["apply", "is_applied", "undo"]
