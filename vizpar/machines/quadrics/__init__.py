"""The Quadrics, and the TAO language in which it is programmed."""
