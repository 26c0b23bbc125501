"""Hill climbing, tabu search, iterated local search and the memetic algorithm."""
