"""The asv suite: time and peak memory on generated data, tracked from commit to commit."""
