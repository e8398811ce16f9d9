"""What is on a phone across attempts: snapshots, fixtures, and undoing what an attempt changed."""
