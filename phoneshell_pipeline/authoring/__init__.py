"""Help for those who write tasks: lint, the audit, and proposed side-effect rules."""
