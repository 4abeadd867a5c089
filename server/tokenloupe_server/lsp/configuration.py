"""Applies settings without a restart."""

import asyncio

from lsprotocol import types

from tokenloupe_server.config.project_file import NAMES
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.document import path_of
from tokenloupe_server.lsp.protocol import log_failure
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.tokenizing import configured, engine_for

_SECTION = "tokenloupe"
_POLL_SECONDS = 2


def register(server: Server) -> None:
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(_settings_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(_folders_changed)


def apply_settings(server: Server) -> None:
    server.sources.forget_project_files()
    changed = False
    for document in server.documents.values():
        snapshot = configured(server, document.path, document.snapshot)
        if snapshot is not document.snapshot:
            document.snapshot, changed = snapshot, True
            document.drop_stale_work()
            diagnostics.schedule(server, document)
    if changed:
        server.refresh_hints()
        server.refresh_lenses()


def _initialize(server: Server, params: types.InitializeParams) -> None:
    uris = [folder.uri for folder in params.workspace_folders or []] or [params.root_uri or ""]
    server.sources.start(list(filter(None, map(path_of, uris))), params.initialization_options)


def _folders_changed(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = [path_of(folder.uri) for folder in params.event.removed]
    added = filter(None, (path_of(folder.uri) for folder in params.event.added))
    server.sources.roots = [*(root for root in server.sources.roots if root not in removed), *added]
    apply_settings(server)


def _initialized(server: Server, params: types.InitializedParams) -> None:
    server.start_task(_pull_settings(server, server.settings_pushed))
    server.start_task(_poll(server))
    if server.supports("workspace.did_change_watched_files.dynamic_registration"):
        watchers = [types.FileSystemWatcher(f"**/{name}") for name in NAMES]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watch = types.Registration("project-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))
    # The editor is still reading its first document, so loading now costs the first hints nothing.
    engine_for(server, server.sources.profile(None))


def _settings_changed(server: Server, params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict) and _SECTION in params.settings:
        server.settings_pushed += 1
        server.sources.set_editor_settings(params.settings[_SECTION])
        apply_settings(server)
    else:
        server.start_task(_pull_settings(server, server.settings_pushed))


def _files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    apply_settings(server)


async def _pull_settings(server: Server, pushed: int) -> None:
    """The answer is out of date if the editor has pushed settings since."""
    if server.supports("workspace.configuration"):
        asked = types.ConfigurationParams([types.ConfigurationItem(section=_SECTION)])
        sections = await server.workspace_configuration_async(asked)
        if sections and server.settings_pushed == pushed:
            server.sources.set_editor_settings(sections[0])
            apply_settings(server)


async def _poll(server: Server) -> None:
    """Not every editor watches files, and none sees a project file above its folder or a tokenizer being fetched."""
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        try:
            apply_settings(server)
        except Exception as error:
            log_failure("reading settings", error)
