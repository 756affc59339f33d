"""Recording a program's steps and the changes to its tables, and turning those into a `Run`."""
