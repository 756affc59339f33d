"""Running a program or a notebook as it stands, while a recorder watches it."""
