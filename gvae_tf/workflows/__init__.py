"""Whole jobs, from data to files: what the commands do, without their flags."""
