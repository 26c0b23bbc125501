"""How fast `minimize` is: beside other libraries, beside the hardware's limits, and by size."""
