import subprocess
import sys
from pathlib import Path


def test_the_demo_says_what_still_works():
    script = "import sys, dev.demo; sys.platform = 'darwin'; dev.demo.run(dev.demo.demo)"
    root = Path(__file__).parents[3]
    result = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "needs Linux" in result.stderr
    assert "make test ARGS=tests/unit" in result.stderr
