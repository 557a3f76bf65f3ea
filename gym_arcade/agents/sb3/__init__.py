"""Stable-Baselines3's algorithms as learners, which a run can train, save and play."""
