from collections.abc import Iterator

import pytest


@pytest.fixture(autouse=True, scope="session")
def own_workspace(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """The tests run the real binary, in a workspace and a cache folder of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIXWELL_WORKSPACE", str(tmp_path_factory.mktemp("workspace")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MIXWELL_DATABASE", raising=False)
        yield
