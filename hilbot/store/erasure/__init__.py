"""Erasure's queries, which cut across the tables. `tables` says what becomes of each."""
