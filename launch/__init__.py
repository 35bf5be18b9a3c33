"""The commands. They import TensorFlow only once their flags have proved sound."""

import importlib.util
import sys

# Importing gvae_tf registers its Keras classes, which takes seconds. Its settings need none of
# them, so they are imported here under a package that has not run.
if "gvae_tf" not in sys.modules and (_package := importlib.util.find_spec("gvae_tf")):
    sys.modules["gvae_tf"] = importlib.util.module_from_spec(_package)
    importlib.import_module("gvae_tf.config.flagfiles")
    del sys.modules["gvae_tf"]
