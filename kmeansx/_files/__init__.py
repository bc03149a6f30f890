"""Reads tables and arrays from files, and writes files whole."""
