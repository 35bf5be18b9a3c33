"""A run's model and steps, without its directory."""

from gvae_tf import data
from gvae_tf.training.device import choose_device, share_cores
from gvae_tf.training.new_model import new_model
from gvae_tf.training.steps import Steps, compile_model
from gvae_tf.workflows.material import training_data
from launch.command import parse
from launch.train_flags import settings_from, train_flags

# The paper's settings, on the sprites that we have.
PAPER = ("--flagfile=paper_sprites.flags", "--dataset=lpc_sprites")


class Training:
    def __init__(self, *flags: str) -> None:
        self.settings = settings = settings_from(parse(train_flags(), flags))
        share_cores([settings])
        device = choose_device(settings)
        self.dataset = data.open_dataset(settings.dataset, settings.data_dir)
        self.training = training_data(self.dataset, settings)
        self.model = new_model(settings, self.training)
        compile_model(self.model, settings)
        self.steps = Steps(self.model, settings, device, self.training, first_step=0)
