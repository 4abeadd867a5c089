import pytest

from tests.support import BUNDLED, HUB_BPE
from tests.tokenizer.homemade import MAKERS
from tests.tokenizer.model_files import MODEL_FILES


@pytest.fixture(scope="session")
def homemade(tmp_path_factory):
    """The path of each small tokenizer, by its name."""
    folder = tmp_path_factory.mktemp("tokenizers")
    for name, make in MAKERS.items():
        make().save(str(folder / name))
    for name, make in MODEL_FILES.items():
        (folder / name).write_bytes(make())
    return {name: str(folder / name) for name in (*MAKERS, *MODEL_FILES)}


@pytest.fixture(scope="session", params=[*BUNDLED, HUB_BPE, *MAKERS, *MODEL_FILES])
def name(request, homemade):
    """Every kind of real vocabulary."""
    return homemade.get(request.param, request.param)
