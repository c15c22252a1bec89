"""What the output folder keeps from one run to the next."""
