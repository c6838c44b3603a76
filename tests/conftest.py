import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def _own_deployment(tmp_path_factory):
    """Keep the tests away from the developer's own data and servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("EMOGLOT_") and name != "EMOGLOT_CACHE":
                patch.delenv(name)
        patch.setenv("EMOGLOT_HOME", str(tmp_path_factory.mktemp("home")))
        yield
