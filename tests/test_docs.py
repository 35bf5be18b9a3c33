"""The docs' commands have flags that the commands take, and their links lead somewhere."""

import importlib
import re
import shlex
from pathlib import Path

import pytest

from gvae_tf.config.flagfiles import PRESETS
from launch.command import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"python -m ((?:launch|export)\.\w+) ([^`\n]*)")
LINK = re.compile(r"\]\(([^)#=]*)#?([^)=]*)\)")
INPUTS = ("run_dir", "data_dir", "input", "gallery", "add", "content", "transformation")
INPUTS += ("compare_with",)
PLACEHOLDERS = {
    "PRESET.flags": "lpc.flags",
    "=MODEL": "=gvae",
    "=STEPS": "=1",
    "=SEED": "=0",
    "=PERCENT": "=50",
    " FLAGS": "",
}


def test_commands_parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "".join(page.read_text(encoding="utf-8") for page in (*PAGES, *PRESETS.glob("*.flags")))
    for placeholder, value in PLACEHOLDERS.items():
        text = text.replace(placeholder, value)
    commands = COMMAND.findall(text)
    assert len(commands) > 40
    for module, line in commands:
        arguments = shlex.split(line, comments=True)
        for flag, _, paths in (argument.partition("=") for argument in arguments):
            for path in paths.split(",") if flag[2:] in INPUTS else ():
                Path(path).mkdir(parents=True, exist_ok=True)
        flags = getattr(importlib.import_module(module), f"{module.split('.')[1]}_flags")
        parse(flags(), arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in LINK.findall(page.read_text(encoding="utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
