"""Many runs, and the paper's table that they make."""
