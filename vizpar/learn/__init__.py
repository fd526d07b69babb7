"""Networks, and the kernels and rules that train them."""
