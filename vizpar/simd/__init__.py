"""The processor array and its control unit."""
