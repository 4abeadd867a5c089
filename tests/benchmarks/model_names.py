"""How many of the chat models in litellm's table are known by name. `make litellm` downloads its wheel."""

import json
import re
from datetime import date
from zipfile import ZipFile

from tests.support import ROOT
from tokenloupe.catalog.names import resolve_name
from tokenloupe.catalog.spellings import window_of_model

TABLE = "litellm/model_prices_and_context_window_backup.json"
MAKERS = ("openai", "anthropic", "gemini", "vertex_ai-language-models")
OPEN_MODEL = re.compile("llama|qwen|deepseek|mistral|gemma|kimi|glm", re.IGNORECASE)


def current_chat_models():
    wheel = next((ROOT / "build" / "litellm").glob("*.whl"))
    table = json.loads(ZipFile(wheel).read(TABLE))
    today = date.today().isoformat()
    return {
        name: model
        for name, model in table.items()
        if model.get("mode") in ("chat", "responses") and model.get("deprecation_date", "9999") > today
    }


def gives_a_count(name):
    """With nothing downloaded, exactly or as an estimate."""
    source = resolve_name(name)
    return source is not None and (source.kind in ("bundled", "claude") or source.stand_in is not None)


def model_names():
    models = current_chat_models()
    of_makers = [name for name, model in models.items() if model["litellm_provider"] in MAKERS]
    hosted = [name for name in models if OPEN_MODEL.search(name.rpartition("/")[2])]
    for title, names in (("OpenAI, Anthropic and Google", of_makers), ("Open models", hosted)):
        known = [name for name in names if gives_a_count(name)]
        windows = [name for name in names if window_of_model(name)]
        print(f"{title}: of {len(names):,} names, {len(known) / len(names):.0%} give a count, ", end="")
        print(f"and {len(windows) / len(names):.0%} have a window.")
