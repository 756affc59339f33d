"""Running the loop: as ordinary Python at first, and compiled once there is enough work to pay for that."""
