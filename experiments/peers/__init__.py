"""SSO on float32 Rosenbrock in other libraries, each as fast as we could make it."""
