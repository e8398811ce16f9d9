"""The morning after: ranking, labels, statistics and pages."""
