"""Small tokenizer files, in the shapes that real models use."""

import json

from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

CORPUS = [
    "token loupe Isn't UPPER camelCase 7 2026 1,000 a _ aaaa ü 大阪, the token; the loupe. a token a loupe\n"
] * 20
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def trained(model, trainer, pre_tokenizer):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizer
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def bpe_trainer(**options):
    return trainers.BpeTrainer(vocab_size=400, show_progress=False, **options)


def llama_like():
    """Byte fallback, a prefix from the normalizer, and no pre-tokenizer."""
    model = models.BPE(unk_token="<unk>", byte_fallback=True, fuse_unk=True)
    described = json.loads(
        trained(model, bpe_trainer(special_tokens=["<unk>", *BYTES]), pre_tokenizers.Metaspace()).to_str()
    )
    described["added_tokens"], described["pre_tokenizer"] = described["added_tokens"][:1], None
    tokenizer = Tokenizer.from_str(json.dumps(described))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    return tokenizer


def roberta_like():
    """Trimmed offsets, a normalizer, and added tokens that swallow spaces or hold one."""
    splitter = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = trained(models.BPE(ignore_merges=True), bpe_trainer(initial_alphabet=splitter.alphabet()), splitter)
    tokenizer.normalizer, tokenizer.decoder = normalizers.NFC(), decoders.ByteLevel()
    tokenizer.post_processor = processors.ByteLevel(trim_offsets=True)
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, normalized=False)])
    tokenizer.add_tokens(
        [AddedToken("token loupe", normalized=False), AddedToken("UPPER", rstrip=True, normalized=False)]
    )
    return tokenizer


def suffixed():
    """Unknown characters, and marks for where a word goes on and where it ends."""
    marks = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}
    trainer = bpe_trainer(special_tokens=["?!"], **marks)
    return trained(models.BPE(unk_token="?!", fuse_unk=True, **marks), trainer, pre_tokenizers.Whitespace())


def across_words():
    """Merges that run over spaces, so that no cut is safe."""
    splitter = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return trained(models.BPE(), bpe_trainer(initial_alphabet=splitter.alphabet()), splitter)


def tied_unigram():
    """Scores in proportion to length, so that nearly every choice is a tie; and byte fallback."""
    pieces = ["▁", *"tokenlupa", "to", "ok", "ken", "en", "▁l", "ou", "oup", "pe", "aa", "aaa"]
    entries = [("<unk>", 0.0), *((piece, -float(len(piece))) for piece in pieces), *((b, -50.0) for b in BYTES)]
    tokenizer = Tokenizer(models.Unigram(entries, 0, True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


MAKERS = {maker.__name__: maker for maker in (llama_like, roberta_like, suffixed, across_words, tied_unigram)}
