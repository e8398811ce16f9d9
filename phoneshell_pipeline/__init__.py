"""Measure AI agents on real iPhones, and keep the evidence for every verdict."""
