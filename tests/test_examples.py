"""The scripts in examples/ run, and learn what they say that they learn."""

import re
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def figures(name, capsys, pattern):
    capsys.readouterr()
    runpy.run_path(str(EXAMPLES / name))
    return [float(figure) for figure in re.findall(pattern, capsys.readouterr().out)]


def test_the_grouped_vae_keeps_what_groups_share(capsys):
    assert len((EXAMPLES / "grouped_vae.py").read_text().splitlines()) <= 30
    (within_groups,) = figures("grouped_vae.py", capsys, r"([\d.]+)%")
    assert within_groups < 5


def test_gvae_on_vectors_beats_the_vectors(capsys):
    readings, content = figures("vectors.py", capsys, r"(\d+) are found")
    assert content > max(90, 2 * readings)
