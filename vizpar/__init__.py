"""Watch, step and debug neural networks as parallel machines train them."""

__version__ = "0.1.0"
