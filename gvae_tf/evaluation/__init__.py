"""Measures and analyses of a trained model. Nothing here trains or writes a file."""
