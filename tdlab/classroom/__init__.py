"""Teaching a class over SSH.

The teacher's process draws the frames. A *gateway* process speaks SSH and sends each frame on to the students
who are following. A *fork server* process forks a *copy* of the app for each student who wants to explore.
Nothing that a student does runs in the teacher's process, which only replays a recipe that a student offers.
"""
