"""Cover pools: beside a pool that asks, one more NodePool for each commitment, limited to its size."""
