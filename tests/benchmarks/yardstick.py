"""What Tokenloupe is measured against. None of this uses its code.

floor        a stock pygls server that counts nothing, and answers with 60 hints
recount      the same, but it tokenizes the whole text at each request
count FILE   a bare tiktoken script
"""

import base64
import gzip
import sys
from pathlib import Path

VOCABULARY = Path(__file__).parents[2] / "tokenizer/tokenloupe/vocabularies/o200k_base.tiktoken.gz"


def o200k():
    import tiktoken
    from tiktoken_ext import openai_public

    rows = map(bytes.split, gzip.decompress(VOCABULARY.read_bytes()).splitlines())
    openai_public.load_tiktoken_bpe = lambda *_, **__: {base64.b64decode(entry): int(rank) for entry, rank in rows}
    return tiktoken.Encoding(**openai_public.o200k_base())


def serve(encoding):
    from lsprotocol import types
    from pygls.lsp.server import LanguageServer

    server = LanguageServer("yardstick", "0")

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    def hints(params):
        document = server.workspace.get_text_document(params.text_document.uri)
        label = str(len(encoding.encode_ordinary(document.source)) if encoding else 0)
        return [types.InlayHint(types.Position(params.range.start.line + line, 0), label) for line in range(60)]

    server.start_io()


if sys.argv[1] == "count":
    print(len(o200k().encode_ordinary(Path(sys.argv[2]).read_text(encoding="utf-8"))))
else:
    serve(o200k() if sys.argv[1] == "recount" else None)
