"""A class over SSH.

The teacher's process draws; a *gateway* process speaks SSH and sends each frame on to the followers;
a *fork server* process forks a ready-loaded copy of the app for each student who wants one. Nothing
that a student does runs in the teacher's process, which only replays a recipe that a student offers.
"""
