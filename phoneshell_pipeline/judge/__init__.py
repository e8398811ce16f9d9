"""A model's second opinion on stored evidence."""
