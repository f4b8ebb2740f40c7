"""Sampling melodies from a model, under a composer's constraints."""
