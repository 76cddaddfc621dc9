"""The `veneer` command: a file or a folder for each subcommand. It parses flags and prints."""
