"""Real runs over MPI, on the schedules that the simulated cluster uses."""
