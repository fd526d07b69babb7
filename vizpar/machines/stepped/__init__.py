"""What the machines share whose programs are lists of steps on whole arrays."""
