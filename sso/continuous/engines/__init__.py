"""Engines lay a rule and an objective on the hardware. Each form is a kernel file and a Plan."""
