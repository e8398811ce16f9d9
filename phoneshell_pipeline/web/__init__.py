"""Every page, served or written to a file."""
