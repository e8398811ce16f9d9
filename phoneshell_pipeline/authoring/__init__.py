"""Help for those who write tasks: recording, trying, lint, the audit, and proposed side-effect rules."""
