"""How time changes with the machine and the job."""
