"""A model's second opinion on stored evidence, and drafts of the side-effect rules that tasks lack."""
