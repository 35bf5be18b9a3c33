"""Measures speed, and writes the figures into docs/speed.md. Nothing else should be running.

    python -m benchmarks --data_dir=DIR/lpc

It needs Linux, and PyTorch for the baseline.
"""

import argparse
import os
import re
import sys
from pathlib import Path

from launch.startup import import_tensorflow

PAGE = Path(__file__).parents[1] / "docs/speed.md"
# The command comes first, since a child's peak memory starts at its parent's.
PARTS = ("command", "steps", "accuracy", "export")


def measure(part: str, arguments: argparse.Namespace) -> str:
    from benchmarks import accuracy, command, export, steps

    if part == "steps":
        return steps.measure(arguments.data_dir, arguments.torch_python)
    if part == "accuracy":
        return accuracy.measure(arguments.data_dir, PAGE.with_name("accuracy.png"))
    return command.measure(arguments.data_dir) if part == "command" else export.measure()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, help="The LPC sprites' files.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--torch_python", default=sys.executable, help="One that has PyTorch.")
    arguments = parser.parse_args()
    import_tensorflow()
    # Its own children would take this for a wish to see TensorFlow's messages.
    del os.environ["TF_CPP_MIN_LOG_LEVEL"]
    for part in sorted(arguments.parts, key=PARTS.index):
        print(figures := measure(part, arguments), end="\n\n", flush=True)
        place = re.compile(rf"(?<=<!-- {part} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        before, after = place.split(PAGE.read_text(encoding="utf-8"), maxsplit=1)
        PAGE.write_text(f"{before}{figures}\n{after}", encoding="utf-8")


if __name__ == "__main__":
    main()
