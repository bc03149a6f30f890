"""The assignment step under size limits. docs/size-limits.md has the method.

Each cluster has a price. A row's *cost* at a center is its weight times their squared
distance, and its *net cost* is that less the price. If every row is at its least net cost,
and only clusters at a limit have a price, then no allowed assignment costs less.
"""
