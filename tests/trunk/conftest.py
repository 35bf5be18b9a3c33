import pytest

from tests.trunk import tiny


@pytest.fixture(scope="session")
def tiny_trunk(tmp_path_factory):
    return tiny.write(tmp_path_factory.mktemp("tiny_trunk"))
