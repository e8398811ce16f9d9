"""A sweep across several hosts: its ops, its executor and each host's worker."""
