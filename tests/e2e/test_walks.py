"""The walks and the emergency steps, typed into the playground as a reader would type them."""

import re

from dev.manual.playground import PAGES, ROOT, playground
from dev.manual.transcript import Shell, differences, steps


def test_the_walks_print_what_they_show_and_the_emergency_steps_work(tmp_path):
    with playground() as script:
        for name in PAGES:
            page = (ROOT / name).read_text()
            assert steps(page), name
            for step, printed in differences(page, Shell(script, tmp_path)):
                assert printed == step.shown, f"{name}: {step.command}. `python -m dev.manual` rewrites it."

        emergencies = (ROOT / "docs/operations.md").read_text().split("\n## ")[1]
        commands = "".join(re.findall(r"```sh\n(.*?)```", emergencies, re.DOTALL)).splitlines()
        assert len(commands) == 4
        shell = Shell(script, tmp_path)
        for command in commands:
            printed = shell.run(command)
            assert shell.run("echo $?") == "0\n", f"{command}\n{printed}"
        assert "created" in shell.run(
            "kubectl apply -f batch.yaml"
        )  # the webhook refused it in the first walk
