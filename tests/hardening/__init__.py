"""Other CPUs, other ways to install, and the limits of size and memory.

pytest collects a ``check_*.py`` only by name: they are slow, or need more than Python.
"""
