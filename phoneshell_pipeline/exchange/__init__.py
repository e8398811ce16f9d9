"""Evidence that leaves the store or enters it: bundles, CSV files and other tools' results."""
