"""The pages about `veneer explain` print what it really prints."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from veneer.files.price_csv import read_prices

ROOT = Path(__file__).parents[3]
EXAMPLE = re.compile(r"```console\n\$ ((?:.*\\\n)*.*)\n((?s:.*?))```")


@pytest.mark.parametrize("page", ["instance-selection.md", "packing.md"])
def test_each_command_prints_what_the_page_shows(page):
    examples = EXAMPLE.findall((ROOT / "docs" / page).read_text())
    assert examples
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown in examples:
        result = subprocess.run(command, shell=True, cwd=ROOT, env=env, capture_output=True, text=True)
        assert (result.stdout, result.stderr) == (shown, "")


def test_the_sample_price_file_is_read(tmp_path):
    (sample,) = re.findall(r"```csv\n(.*?)```", (ROOT / "docs/instance-selection.md").read_text(), re.DOTALL)
    (tmp_path / "prices.csv").write_text(sample)
    assert [price.zone for price in read_prices(str(tmp_path / "prices.csv"))] == ["", "us-west-2a"]
