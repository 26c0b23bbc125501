"""`advise`: function-based benchmarks that predict the quickest hardware mapping."""
