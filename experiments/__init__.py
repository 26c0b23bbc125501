"""Scripts that measure the product through its public interface."""
