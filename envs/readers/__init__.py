"""Reading files as people write them: maps, world files and recorded episodes."""
