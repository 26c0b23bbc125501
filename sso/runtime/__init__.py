"""Render, compile, cache and launch kernels. Nothing here knows about swarms."""
