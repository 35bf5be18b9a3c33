"""Figures and self-contained HTML pages. Results go in; text comes out."""
