"""What a guest may use. docs/classroom.md states each of these."""

SEATS = 500
COPIES = 100  # the default; each takes some 25 MB
LARGEST_TERMINAL = (250, 70)
INPUT_RATE, INPUT_BURST = 2000, 8000  # bytes a second, and at once; the rest is dropped
INPUT_FLOOD = 1 << 20  # dropped bytes, after which the guest is sent away
HELD_BYTES = 32 << 10  # unsent to one guest, above which frames are skipped
COPY_REST = 4.0  # seconds of rest for each second of long work: a fifth of a core
COPY_MEMORY = 768 << 20  # address space, beyond what it starts with
COPY_CPU_SECONDS = 3600
FROZEN_SECONDS = 20.0  # a copy that answers nothing for this long is ended
LOGIN_SECONDS = 120
WAITING_LOGINS = 600
FREE_GUESSES, GUESSES_A_SECOND = 60, 5.0  # wrong codes from one address
ALL_FREE_GUESSES, ALL_GUESSES_A_SECOND = 300, 20.0  # and from all together
LONGEST_NAME = 32  # characters; the rest is dropped
ANSWERS = 2000  # recorded from one connection
REPORTED_ERRORS = 5  # different ones from one copy
LARGEST_WORK = 2 << 20  # bytes of a student's recipe
KEPT_LABS = 5  # from one connection
SHELF_BYTES = 1 << 30  # for all kept labs
