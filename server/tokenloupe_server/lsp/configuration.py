"""Takes settings from the editor and from project files, and applies them without a restart."""

import asyncio

from lsprotocol import types

from tokenloupe_server.analysis.settings_edits import follow_unsaved
from tokenloupe_server.analysis.workspace import PROJECT_FILE_NAMES
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.open_document import path_of
from tokenloupe_server.lsp.protocol import log_failure
from tokenloupe_server.lsp.server import Server

_SECTION = "tokenloupe"
_NOT_SETTINGS = ("trusted", "trace")
_POLL_SECONDS = 2


def register(server: Server) -> None:
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(_settings_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(_folders_changed)


def apply_settings(server: Server) -> None:
    """Read the settings again, and bring every open document under them."""
    server.project.forget_files()
    follow_unsaved(server.project)
    has_changed = False
    for opened in server.documents.values():
        snapshot = opened.snapshot.with_document(server.project.reconfigured(opened.snapshot.document))
        if snapshot is not opened.snapshot:
            has_changed = True
            server.update(opened, snapshot)
            diagnostics.schedule(server, opened)
    if has_changed:
        server.refresh_hints()
        server.refresh_lenses()


def _initialize(server: Server, params: types.InitializeParams) -> None:
    folder_uris = [folder.uri for folder in params.workspace_folders or []]
    uris = folder_uris or [params.root_uri or ""]
    options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
    server.project.settings.folders = list(filter(None, map(path_of, uris)))
    server.project.settings.is_trusted = options.get("trusted") is not False
    # Options with a mistake are dropped: they cannot be corrected, and would spoil all later settings.
    if _set_editor_settings(server, options):
        server.initial_settings = options


def _set_editor_settings(server: Server, section: object) -> bool:
    """Return whether the settings are good. A key that is left out keeps its initial value, and a null clears it."""
    given = server.initial_settings | (section if isinstance(section, dict) else {})
    values = {key: value for key, value in given.items() if key not in _NOT_SETTINGS}
    return server.project.settings.set_editor_settings(values)


def _initialized(server: Server, params: types.InitializedParams) -> None:
    server.start_task(_pull_settings(server, server.settings_pushed))
    server.start_task(_poll(server))
    if server.supports("workspace.did_change_watched_files.dynamic_registration"):
        watchers = [types.FileSystemWatcher(f"**/{name}") for name in PROJECT_FILE_NAMES]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watch = types.Registration("project-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))
    # The editor is still reading its first document, so loading now costs the first hints nothing.
    server.project.default_engine()


def _folders_changed(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    settings = server.project.settings
    removed = [path_of(folder.uri) for folder in params.event.removed]
    added = filter(None, (path_of(folder.uri) for folder in params.event.added))
    settings.folders = [*(folder for folder in settings.folders if folder not in removed), *added]
    apply_settings(server)


def _settings_changed(server: Server, params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict) and _SECTION in params.settings:
        server.settings_pushed += 1
        _set_editor_settings(server, params.settings[_SECTION])
        apply_settings(server)
    else:
        server.start_task(_pull_settings(server, server.settings_pushed))


def _files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    apply_settings(server)


async def _pull_settings(server: Server, pushed: int) -> None:
    """Ask the editor for its settings. The answer is out of date if it has pushed some since."""
    if not server.supports("workspace.configuration"):
        return
    asked = types.ConfigurationParams([types.ConfigurationItem(section=_SECTION)])
    sections = await server.workspace_configuration_async(asked)
    if sections and server.settings_pushed == pushed:
        _set_editor_settings(server, sections[0])
        apply_settings(server)


async def _poll(server: Server) -> None:
    """Look at the disk now and then. No editor sees a project file above its folder, or a tokenizer being fetched."""
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        try:
            apply_settings(server)
            server.project.tokenizers.release_unused()
        except Exception as error:
            log_failure("reading settings", error)
