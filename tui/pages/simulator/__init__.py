"""The main screen. `scene` says what is shown, `layout` shares out the room, and the rest draw."""
