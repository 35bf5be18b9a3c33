"""Measurements that take too long for the tests. They run from a clone."""
