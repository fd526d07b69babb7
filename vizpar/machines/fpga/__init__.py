"""The FPGA pipeline, with a processor for each neuron."""
