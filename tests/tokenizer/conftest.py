import pytest

from tests.support import BUNDLED, HUB_BPE
from tests.tokenizer.homemade import MAKERS


@pytest.fixture(scope="session")
def homemade(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    for name, make in MAKERS.items():
        make().save(str(folder / f"{name}.json"))
    return {name: str(folder / f"{name}.json") for name in MAKERS}


@pytest.fixture(scope="session", params=[*BUNDLED, HUB_BPE, *MAKERS])
def name(request, homemade):
    """Every kind of real vocabulary."""
    return homemade.get(request.param, request.param)
