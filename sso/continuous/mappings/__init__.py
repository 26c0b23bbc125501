"""Mappings of operations to one thread, all cores or the GPU, and how long each takes."""
