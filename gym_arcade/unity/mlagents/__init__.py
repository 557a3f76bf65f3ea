"""`MLAgents-v0`: a current ML-Agents build, through mlagents-envs."""
