"""Judging clusterings: silhouettes, and the choice of k."""
