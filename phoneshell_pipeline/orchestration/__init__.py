"""Dagster assets, jobs, schedule and sensors. Importing this package alone does not import Dagster."""
