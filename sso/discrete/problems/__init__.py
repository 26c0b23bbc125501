"""A class for each problem in kernels/search/problems, and one for a user's file."""
