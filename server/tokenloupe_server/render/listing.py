"""Shows the tokenizers on offer as JSON records."""

from tokenloupe_server.analysis.tokenizer_list import offered_tokenizers
from tokenloupe_server.render.records import Record


def tokenizer_records() -> list[Record]:
    return [
        {
            "name": tokenizer.name,
            "aliases": tokenizer.aliases,
            "family": tokenizer.family,
            "about": tokenizer.about,
            "status": f"needs {tokenizer.needs}" if tokenizer.needs else "ready",
        }
        for tokenizer in offered_tokenizers()
    ]
