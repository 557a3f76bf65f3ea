"""Baseline scripts, and under `trained/` the agents that they produced."""
