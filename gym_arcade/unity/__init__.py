"""Real Unity players: Udacity's Banana builds, and current ML-Agents builds."""
