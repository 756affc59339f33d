"""The limits on what a student may use. docs/classroom.md states each of them."""

# The size of a class. Each copy takes about 25 MB of memory.
MAX_SEATS = 500
DEFAULT_COPIES = 100

# Logging in.
LOGIN_TIMEOUT_SECONDS = 120
MAX_WAITING_LOGINS = 600
MAX_NAME_LENGTH = 32

# Wrong join codes. A burst of them is checked at once, and later ones at a steady rate.
GUESS_BURST_PER_ADDRESS = 60
GUESSES_PER_SECOND_PER_ADDRESS = 5.0
GUESS_BURST_OVERALL = 300
GUESSES_PER_SECOND_OVERALL = 20.0

# Input beyond the burst and the rate is dropped. A student is disconnected once too much has been dropped.
INPUT_BURST_BYTES = 8000
INPUT_BYTES_PER_SECOND = 2000
MAX_DROPPED_INPUT_BYTES = 1 << 20

# Output. Frames are skipped while more than `MAX_UNSENT_BYTES` are waiting to go to a student.
MAX_TERMINAL_COLUMNS = 250
MAX_TERMINAL_ROWS = 70
MAX_UNSENT_BYTES = 32 << 10

# A copy rests for this many seconds after each second of long work, so it uses a fifth of a core.
COPY_REST_RATIO = 4.0
COPY_CPU_SECONDS = 3600
# A copy may use this much address space beyond what it starts with.
COPY_MEMORY_BYTES = 768 << 20
# A copy that does not answer a ping for this long is ended.
PING_TIMEOUT_SECONDS = 20.0
MAX_ERRORS_PER_COPY = 5

# What is stored. "Work" is the encoded recipe of a student's lab.
MAX_ANSWERS_PER_SEAT = 2000
MAX_WORK_BYTES = 2 << 20
MAX_KEPT_LABS_PER_SEAT = 5
MAX_LAB_STORE_BYTES = 1 << 30
