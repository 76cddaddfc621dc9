"""A cluster in which to follow the manual's walks, and the means to run the commands that a page prints."""
