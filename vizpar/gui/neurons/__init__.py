"""One copy of the network drawn as neurons, with backpropagation's equations in numbers."""
