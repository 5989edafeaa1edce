"""What allocations cost and where they go."""
