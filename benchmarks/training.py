"""A run's model and steps, without its directory."""

from gvae_tf.pipeline import prepare
from gvae_tf.pipeline.planning import Plan
from gvae_tf.training.device import choose_device, share_cores
from gvae_tf.training.lessons import Lessons
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.stepper import Stepper
from gvae_tf.training.trunk.lessons import TrunkLessons
from launch.command import parse
from launch.train_flags import train_flags

# The paper's settings, on the sprites that we have.
PAPER = ("--flagfile=paper_sprites.flags", "--dataset=lpc_sprites")


class Training:
    """Of the last stage."""

    def __init__(self, *flags: str) -> None:
        settings, run = parse(train_flags(), flags).settings(), RunDirectory("")
        share_cores([settings])
        plan = Plan(settings, run, device := choose_device(settings))
        self.dataset, self.training = prepare(plan.settings)
        plan.complete(self.training, validates=False)
        self.settings = settings = plan.settings
        model = new_model(settings, self.training, run)
        lessons = Lessons(model, settings, self.training)
        if settings.pretrained.is_used:
            lessons = TrunkLessons(
                model, settings, self.training, None, device, model.encoder.trunk
            )
        lesson = lessons.of(settings.stages[-1], 0)
        self.steps = Stepper(lesson, device, settings.training.seed, 0, {})
        self.model = self.steps.model

    def step(self, rate: float) -> float:
        """Gives the mean loss so far, which waits for the device."""
        self.steps.take([rate])
        return self.steps.means()["loss"]
