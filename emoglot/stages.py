"""The three stages, in order. The workers and the Python API both run these."""

from typing import Any

from emoglot.classify.stage import Classify
from emoglot.embed.stage import Embed
from emoglot.pipeline.definition import Definition, StageName
from emoglot.pipeline.stage import Stage
from emoglot.translate.stage import Translate

EMBED = Embed()
TRANSLATE = Translate(EMBED)
CLASSIFY = Classify()
_IN_ORDER: tuple[Stage[Any, Any], ...] = TRANSLATE, EMBED, CLASSIFY
BY_NAME = frozendict({stage.name: stage for stage in _IN_ORDER})


def fingerprint(definition: Definition, last: StageName = "classify") -> str:
    """Hash all that shapes a stage's output, earlier stages included, and nothing else."""
    found = ""
    for stage in BY_NAME.values():
        found = stage.fingerprint(definition, found)
        if stage.name == last:
            break
    return found
