"""Guarding a function: capturing its call, and running only what was approved."""
