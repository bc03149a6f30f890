"""Checks what users pass, and turns it into what the engine reads.

Importing it does not import scikit-learn, which takes longer than most of the command's fits.
"""
