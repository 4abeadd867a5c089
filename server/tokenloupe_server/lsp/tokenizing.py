"""Gives each document the tokenizers that its settings call for."""

from dataclasses import replace
from pathlib import Path

from tokenloupe.engines.base import Engine, UnavailableEngine
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.config.resolved import ResolvedSettings
from tokenloupe_server.files.reading import too_large
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.syntax.source_file import SourceFile


def engine_for(server: Server, profile: ResolvedSettings) -> Engine:
    """Loading holds the GIL, so a thread would not spare the editor the wait."""
    source, special = profile.tokenizer.source, profile.special
    if server.shelf.is_loaded(source, special):
        return server.shelf.load_or_unavailable(source, special)
    with server.showing_progress(f"loading {source.name}", is_long=source.kind not in ("ranked", "baseline")):
        engine = server.shelf.load_or_unavailable(source, special)
    if isinstance(engine, UnavailableEngine):
        server.warn(engine.reason)
    return engine


def engine_for_size(server: Server, profile: ResolvedSettings, size: int) -> Engine:
    if size > profile.max_file_size:
        return UnavailableEngine(profile.tokenizer.source.name, too_large(None, profile.max_file_size))
    return engine_for(server, profile)


def configured(server: Server, path: Path | None, snapshot: Snapshot) -> Snapshot:
    """The snapshot under today's settings; the same object if they change nothing."""
    profile, size = server.sources.profile(path), snapshot.text.index.extent.bytes
    if snapshot.prompt.language.is_source_code and not profile.listed:
        profile = replace(profile, budget={})  # `check` does not read it, so a budget for all files is not for it
    prompt = judged = _under(snapshot.prompt, engine_for_size(server, profile, size))
    if "tokens" in profile.budget:
        judge = replace(server.sources.check_profile(path), max_file_size=profile.max_file_size)
        if (judge.tokenizer.source, judge.special) != (profile.tokenizer.source, profile.special):
            judged = _under(snapshot.judged, engine_for_size(server, judge, size))
    if (prompt, judged, profile) == (snapshot.prompt, snapshot.judged, snapshot.profile):
        return snapshot
    return replace(snapshot, prompt=prompt, judged=judged, profile=profile)


def _under(prompt: SourceFile, engine: Engine) -> SourceFile:
    old = prompt.text.engine
    refuse_alike = (
        isinstance(old, UnavailableEngine) and isinstance(engine, UnavailableEngine) and old.reason == engine.reason
    )
    return prompt if old is engine or refuse_alike else prompt.revised(IndexedText(str(prompt.text), engine))
