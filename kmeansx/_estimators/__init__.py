"""The scikit-learn interface: it has the input checked, calls the engine, and publishes.

Pickles name the modules of public classes and functions, so those must not move.
"""
