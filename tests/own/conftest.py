import pytest

from tests.launch.commands import copying
from tests.own.files import save
from tests.own.shop import photograph, train


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for product in range(80):
        for number in range(1 + product % 5):
            save(folder / f"item{product}" / f"{number}.png", photograph(product, number))
    (folder / "item3" / "<script>.jpg").write_text("no picture")
    return folder


@pytest.fixture(scope="session")
def run(photos, tmp_path_factory):
    run_dir = tmp_path_factory.mktemp("runs") / "shop"
    with pytest.MonkeyPatch.context() as patch, copying(run_dir, 66, run_dir.with_name("broken")):
        patch.setattr("gvae_tf.evaluation.swap_error.SWAPS", 100)
        patch.setattr("gvae_tf.training.loop.CURVE_POINTS", 10)
        assert train(photos, run_dir, "--checkpoint_steps=33") == 0
    return run_dir
