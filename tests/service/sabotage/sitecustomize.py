"""On a worker's PYTHONPATH, this makes its real stages slow, countable and breakable.

The folder in SABOTAGE steers it: `delay` holds the seconds that a batch waits, `unloadable` and
`deadly-load` break loading, and `poison` arms the posts that hold RAISE or KILL. Each batch's
size is appended to a file named for its stage.
"""

import os
import signal
import sys
import time
from pathlib import Path


def _wrap(stage, load):
    folder = Path(os.environ["SABOTAGE"])

    def sabotaged_load(*arguments):
        from emoglot.errors import ModelError

        if stage == "embed" and (folder / "unloadable").exists():
            raise ModelError("The weights are unreadable.")
        if stage == "embed" and (folder / "deadly-load").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        function = load(*arguments)

        def sabotaged(items):
            if (folder / "delay").exists():
                time.sleep(float((folder / "delay").read_text() or 0))
            if stage == "embed" and (folder / "poison").exists():
                for text, _ in items:
                    if "RAISE" in text:
                        raise ValueError(text)
                    if "KILL" in text:
                        os.kill(os.getpid(), signal.SIGKILL)
            with (folder / stage).open("a") as log:
                print(len(items), file=log)
            return function(items)

        return sabotaged

    return sabotaged_load


if "--billiard-fork" in sys.orig_argv:
    from emoglot import stages

    for name, stage in stages.BY_NAME.items():
        stage.load = _wrap(name, stage.load)
