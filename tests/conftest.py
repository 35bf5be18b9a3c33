"""How the tests are run. Their shared fixtures are in fixtures.py."""

import gc
import os

import pytest

from launch.startup import import_tensorflow

# A core for each process of the tests. On such small work, threads mostly wait for each other.
for pool in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
    os.environ[pool] = "1"
# No test finds a pretrained trunk unless it is given one.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_HUB_CACHE"] = os.path.join(os.path.dirname(__file__), "no_such_cache")
# The kernels that the commands choose, on any processor.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
# XLA makes the same program, but does not polish the machine code of steps that run only briefly.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")


# Files that share a costly fixture go to one process. The longest start first, and the many short
# files that are not listed fill the end, so that the processes finish together.
TOGETHER = {
    "models": ("conformance/test_models",),
    "finished": ("test_train.", "test_evaluate_and_export", "test_recovery", "test_reproduce"),
    "commands": ("own/test_commands", "own/test_naming"),
    "swaps": ("swaps/test_commands",),
    "trunk_runs": ("trunk/test_runs",),
    "layers": ("conformance/test_layers",),
    "workers": ("test_workers",),
    "across_domains": ("test_across_domains",),
    "stages": ("test_stages",),
    "devices": ("test_devices",),
    "own_models": ("test_own_models",),
    "stored_models": ("test_stored_models",),
    "contrastive": ("launch/test_contrastive",),
    "serving": ("serving/",),
    "stored_formats": ("test_stored_formats",),
}


def pytest_collection(session):
    """Only where tests run, so that xdist starts its processes without waiting for TensorFlow."""
    if not session.config.pluginmanager.has_plugin("dsession"):
        import_tensorflow()
        session.config.pluginmanager.import_plugin("tests.fixtures")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    places = {}
    for item in items:
        file = item.nodeid.partition("::")[0]
        listed = (name for name, parts in TOGETHER.items() if any(part in file for part in parts))
        group = next(listed, item.path.stem)
        item.add_marker(pytest.mark.xdist_group(group))
        places[item] = [*TOGETHER, group].index(group)
    items.sort(key=places.get)


def pytest_collection_finish():
    # Tracing makes millions of objects, and each full collection would walk all that is imported.
    gc.freeze()
    gc.set_threshold(100_000)
