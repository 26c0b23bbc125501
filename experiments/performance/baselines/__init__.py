"""The same jobs in other libraries, each as fast as we could make it."""
