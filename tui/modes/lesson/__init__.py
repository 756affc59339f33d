"""Taking a lesson: its keys, the setting up of each page, and the box that holds the page's text."""
