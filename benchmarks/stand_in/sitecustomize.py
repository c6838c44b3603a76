"""On a worker's PYTHONPATH, this makes the encoder's forward pass cost no CPU. All else is real.

The model is loaded and reads a few windows, whose vectors then stand for all others. In place of
computing, the process waits STAND_IN_SECONDS a window.
"""

import os
import sys
import time

lazy import numpy as np

REAL_WINDOWS = 16


class FreeEngine:
    def __init__(self, real):
        self.precision, self._real, self._vectors = real.precision, real, []

    def __call__(self, windows):
        if len(self._vectors) < REAL_WINDOWS:
            self._vectors = self._real(windows[:REAL_WINDOWS])
        time.sleep(float(os.environ["STAND_IN_SECONDS"]) * len(windows))
        return self._vectors[np.arange(len(windows)) % len(self._vectors)]


if "--billiard-fork" in sys.orig_argv:
    from emoglot.embed import stage

    def load_free_encoder(*arguments, load=stage.load_encoder):
        encoder = load(*arguments)
        encoder.engines = [FreeEngine(engine) for engine in encoder.engines]
        return encoder

    stage.load_encoder = load_free_encoder
