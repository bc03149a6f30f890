"""Rows that come in blocks: from files and memory maps here, and on Dask in kmeansx.dask."""
