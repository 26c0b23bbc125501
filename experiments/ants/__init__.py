"""The experiments on ant colonies, and those of the k-exchange paper."""
