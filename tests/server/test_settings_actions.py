import json

import pytest
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException

from tests.server.editor import Editor, until
from tests.server.repositories import write
from tests.support import posix_only, shared

SLIP = "Keep it  short.\n"
RULE_OFF = '[[files]]\nmatch = ["/docs/a.md"]\nrules = {double-space = "off"}\n'
SAVED = "# Saved\nbudget = 100\n"
UNSAVED = "# Not saved 🦉\nbudget = 200\n"


class EditingEditor(Editor):
    """An editor that applies the edits which the server sends. Like Emacs, it tells of them after the command."""

    accepts_edits = True

    async def start_with(self, workspace_capabilities):
        def initialize(params, original=self.client.initialize_session):
            params.capabilities.workspace.apply_edit = workspace_capabilities.apply_edit
            params.capabilities.workspace.workspace_edit = workspace_capabilities.workspace_edit
            return original(params)

        self.untold_edits = {}
        self.client.initialize_session = initialize
        self.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = self.apply_edit
        await self.start()
        # From here on, take results untyped: pygls mistakes a code action that has a command for a command.
        self.client.protocol.get_result_type = lambda method: None

    def apply_edit(self, params):
        changes = dict(params.edit.changes or {})
        for change in params.edit.document_changes or []:
            assert change.text_document.version == self.versions[change.text_document.uri]
            changes[change.text_document.uri] = change.edits
        self.untold_edits = changes if self.accepts_edits else {}
        return types.ApplyWorkspaceEditResult(self.accepts_edits)

    async def choose(self, uri, title):
        (action,) = [action for action in await self.actions(uri) if title in action["title"]]
        await self.run(action["command"]["command"].removeprefix("tokenloupe."), *action["command"]["arguments"])
        for uri, (edit,) in self.untold_edits.items():
            self.edit(uri, self.offset(uri, edit.range.start), self.offset(uri, edit.range.end), edit.new_text)

    def save(self, files):
        write(self.root, files)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([]))

    async def titles(self, uri):
        return [action["title"] for action in await self.actions(uri)]

    async def shows(self, uri, rules):
        await until(lambda: uri in self.published and [each.code for each in self.published[uri].diagnostics] == rules)


@pytest.fixture
async def editor(request, tmp_path):
    capabilities = {"applyEdit": True}
    if name := getattr(request, "param", None):
        (file,) = shared("editors/capabilities").glob(f"{name}-*.json")
        sent = json.loads(file.read_text())
        capabilities = sent.get("capabilities", sent)["workspace"]
    editor = EditingEditor(tmp_path)
    await editor.start_with(converters.get_converter().structure(capabilities, types.WorkspaceClientCapabilities))
    yield editor
    await editor.stop()


async def test_turning_a_rule_off_creates_the_settings_and_holds_for_that_file_only(editor, tmp_path):
    uri, other = editor.open("docs/a.md", SLIP), editor.open("a.md", SLIP)
    await editor.shows(uri, ["double-space"])
    await editor.choose(uri, "Turn double-space off")
    assert (tmp_path / "tokenloupe.toml").read_text() == RULE_OFF
    assert not await editor.actions(uri, ["quickfix"])
    await editor.shows(uri, [])
    await editor.shows(other, ["double-space"])


async def test_marking_a_file_as_a_prompt_and_back(editor, tmp_path):
    before = "\ufeff[project]\r\n\r\n[tool.tokenloupe] # ours\r\n"
    editor.save({"pyproject.toml": before})
    uri = editor.open("README.md", SLIP)
    await editor.choose(uri, "mark this file as a prompt")
    await editor.shows(uri, ["double-space"])
    await editor.choose(uri, "mark this file as not a prompt")
    await editor.shows(uri, [])
    entry = '\r\n[[tool.tokenloupe.files]]\r\nmatch = ["/README.md"]\r\nprompt = false\r\n'
    assert (tmp_path / "pyproject.toml").read_bytes().decode() == before + entry


@pytest.mark.parametrize("editor", ["vscode", "nvim", "helix", "eglot"], indirect=True)
async def test_an_unsaved_settings_buffer_is_edited_and_takes_effect(editor, tmp_path):
    editor.save({"tokenloupe.toml": SAVED})
    settings, uri = editor.open("tokenloupe.toml", UNSAVED, "toml"), editor.open("docs/a.md", SLIP)
    await editor.shows(uri, ["double-space"])
    await editor.choose(uri, "Turn double-space off")
    assert editor.texts[settings] == f"{UNSAVED}\n{RULE_OFF}"
    assert (tmp_path / "tokenloupe.toml").read_text() == SAVED
    await editor.shows(uri, [])


@pytest.mark.parametrize("ending", ["undo", "close"])
async def test_an_unsaved_change_ends_with_its_buffer(editor, ending):
    editor.save({"tokenloupe.toml": SAVED})
    settings, uri = editor.open("tokenloupe.toml", UNSAVED, "toml"), editor.open("docs/a.md", SLIP)
    await editor.shows(uri, ["double-space"])
    await editor.choose(uri, "Turn double-space off")
    await editor.shows(uri, [])
    if ending == "undo":
        editor.edit(settings, None, None, UNSAVED)
    else:
        editor.close(settings)
    editor.save({})
    await editor.shows(uri, ["double-space"])


async def test_nothing_changes_if_the_editor_refuses_or_the_settings_have_a_mistake(editor, tmp_path):
    editor.save({"tokenloupe.toml": "budgit = 3"})
    uri = editor.open("docs/a.md", SLIP)
    with pytest.raises(JsonRpcException, match="the nearest is `budget`"):
        await editor.choose(uri, "Turn double-space off")
    editor.open("tokenloupe.toml", UNSAVED, "toml")
    editor.accepts_edits = False
    with pytest.raises(JsonRpcException, match="did not apply"):
        await editor.choose(uri, "Turn double-space off")
    assert (tmp_path / "tokenloupe.toml").read_text() == "budgit = 3"
    await editor.shows(uri, ["double-space"])


async def test_text_in_no_file_is_offered_no_change_of_settings(editor):
    titles = await editor.titles(editor.open("untitled:1", SLIP))
    assert titles
    assert not [title for title in titles if "this file" in title]


async def test_saving_a_tokenizer(editor, cli, tmp_path):
    cli("train", "--text", "the other brother", "--merges", 2, "--output", "mine.json")
    uri = editor.open("docs/a.md", "abc")
    with pytest.raises(JsonRpcException, match=r"missing\.json"):
        await editor.request("tokenloupe/saveTokenizer", name="missing.json", uri=uri)
    assert not (tmp_path / "tokenloupe.toml").exists()
    await editor.request("tokenloupe/saveTokenizer", name="bytes")
    assert (await editor.run("stats", uri)).tokens == 3
    await editor.request("tokenloupe/saveTokenizer", name=str(tmp_path / "mine.json"), uri=uri)
    assert (tmp_path / "tokenloupe.toml").read_text() == 'tokenizer = "./mine.json"\n'


async def test_the_user_is_told_if_the_editor_s_settings_keep_the_rule_on(editor):
    settings = {"tokenloupe": {"rules": {"double-space": "error"}}}
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    await editor.choose(editor.open("a.md", SLIP), "Turn double-space off")
    assert "keep double-space on" in editor.messages[-1]


@posix_only
async def test_settings_are_not_written_through_a_link_out_of_the_project(editor, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "settings.toml"
    outside.write_text("")
    (editor.root / "tokenloupe.toml").symlink_to(outside)
    with pytest.raises(JsonRpcException, match="link out of the project"):
        await editor.run("turnRuleOff", editor.open("a.md", "Hi."), "double-space")
    assert outside.read_text() == ""


@posix_only
async def test_a_name_that_is_not_utf_8_is_refused(editor):
    with pytest.raises(JsonRpcException, match="not valid UTF-8"):
        await editor.run("turnRuleOff", f"{editor.root.as_uri()}/caf%E9.md", "double-space")
    assert not (editor.root / "tokenloupe.toml").exists()


async def test_a_second_rule_is_written_as_the_first(editor):
    uri = editor.open("a.md", "Hi.")
    for rule in ("double-space", "padded-table"):
        await editor.run("turnRuleOff", uri, rule)
    assert 'rules = {double-space = "off", padded-table = "off"}' in (editor.root / "tokenloupe.toml").read_text()


async def test_a_settings_buffer_whose_file_is_deleted_is_left_alone(editor, tmp_path):
    editor.save({"tokenloupe.toml": SAVED})
    editor.open("tokenloupe.toml", SAVED)
    uri = editor.open("docs/a.md", SLIP)
    await editor.actions(uri)
    (tmp_path / "tokenloupe.toml").unlink()
    with pytest.raises(JsonRpcException, match="save or close it"):
        await editor.run("turnRuleOff", uri, "double-space")
