"""Conclusions drawn from layouts: explanations, advice, differences and verdicts."""
