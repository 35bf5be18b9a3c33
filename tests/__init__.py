"""What TensorFlow must find in the environment before it is imported."""

import os

# A core for each process of the tests. On such small work, threads mostly wait for each other.
for pool in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
    os.environ[pool] = "1"
# The kernels that the commands choose, on any processor.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
# XLA makes the same program, but does not polish the machine code of steps that run only briefly.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")
