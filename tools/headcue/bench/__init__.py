"""Benchmarks: every figure in the manual comes from one of the suites here."""
