"""Benchmarks beside other libraries: ``python -m pytest benchmarks [-k WORDS]``.

``-k`` matches names such as ``test_iterations.py::test_fit[sift-k1024-faiss]``.
Each run prints a table, and saves its figures under ``.benchmarks/``.

This compares with scikit-learn as on a CPU that has AVX2 but no AVX-512::

    make bench AVX2=1 ARGS="-k 'iterations and (kmeansx or sklearn)'"

Data sets whose source is missing are left out. Four are Debian packages:
dataset-fashion-mnist, dict-gcide, wordnet-base and asterisk-core-sounds-en-wav.

A suite is a ``test_*.py`` file in this folder, and gets a section in the table::

    @compare("Restarts", [Case("flights", 20), Case("sift", 256)])
    def test_fit(measure, case, library):
        X = case.load()
        model = api(library).KMeans(case.k, n_init=10, random_state=0)
        measure(lambda: model.fit(X), X)
"""
