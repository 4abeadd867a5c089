"""The tokenizer picker in real VS Code."""

import json
import tomllib

import pytest
from playwright.sync_api import expect
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.editors.workbench import EXAMPLE
from tests.support import count
from tests.tokenizer.model_files import gguf_byte_level


@pytest.fixture
def code(code):
    code.open("support.prompt.md")
    expect(code.status).to_have_text(f"{count(EXAMPLE)} tokens · o200k_base")
    return code


@pytest.mark.parametrize(
    ("typed", "used"),
    [
        ("gpt-4", "cl100k_base"),
        ("gpt2", "gpt2"),
        ("claude", "claude"),
        ("gemini-2.5-pro", "gemma"),
        ("Qwen3-8B", "qwen"),
        ("mistral", "mistral"),
    ],
)
def test_what_is_typed_is_used(code, typed, used):
    if typed == "claude":
        pytest.importorskip("ctok")
    code.switch_to(typed)
    expect(code.status).to_contain_text(f"{count(EXAMPLE, used)} tokens · {typed} (switched)")
    code.switch_back()


def test_a_path_is_used_and_then_listed(code):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(code.folder / "mine.json"))
    code.switch_to('"./mine.json"')
    total = f"{len(EXAMPLE.split())} tokens"
    expect(code.status).to_contain_text(f"{total} · mine.json")
    code.open_picker()
    expect(code.rows.filter(has=code.page.locator(".codicon-check"))).to_contain_text(total)
    code.page.keyboard.press("Escape")
    code.switch_back()


def test_a_mistake_is_explained_and_its_text_kept(code, snap):
    code.switch_to("gpt-4q")
    expect(code.picker).to_contain_text("no tokenizer called 'gpt-4q'")
    expect(code.quick_input).to_have_value("gpt-4q")
    expect(code.status).to_contain_text("o200k_base")
    snap(code.page, "picker-mistake")
    code.quick_input.press("Backspace")
    expect(code.picker).not_to_contain_text("no tokenizer called")
    code.quick_input.press("Enter")
    expect(code.status).to_contain_text("gpt-4 (switched)")
    code.switch_back()


def test_a_match_can_be_chosen_from_the_list(code):
    code.open_picker()
    code.quick_input.fill("bert")
    expect(code.rows.first).to_contain_text("use this name")
    code.rows.filter(has_text="bert-base-uncased").click()
    expect(code.status).to_contain_text("bert-base-uncased")
    code.switch_back()


def test_the_active_one_is_marked_and_loaded_ones_have_counts(code, snap):
    for name in ("o200k_base", "gpt-4"):
        code.switch_to(name)
        expect(code.status).to_contain_text(f"{name} (switched)")
    code.open_picker()
    active = code.rows.filter(has=code.page.locator(".codicon-check"))
    expect(active).to_contain_text(f"gpt-4{count(EXAMPLE, 'cl100k_base')} tokens")
    expect(code.rows.filter(has_text="o200k_base")).to_contain_text(f"{count(EXAMPLE)} tokens")
    expect(code.rows.filter(has_text="DeepSeek")).not_to_contain_text("tokens")
    snap(code.page, "picker")
    code.quick_input.press("Enter")
    expect(code.picker).to_be_hidden()
    expect(code.status).to_contain_text("gpt-4 (switched)")
    code.switch_back()


def test_a_choice_is_saved_to_the_project(code):
    code.switch_to("gpt-4")
    expect(code.status).to_contain_text("(switched)")
    code.open_picker()
    code.rows.filter(has_text="Save to the project").click()
    expect(code.status).to_contain_text("gpt-4 (tokenloupe.toml)")
    assert tomllib.loads((code.folder / "tokenloupe.toml").read_text()) == {"tokenizer": "gpt-4"}


def test_a_budget_set_in_the_editor_names_its_tokenizer(code):
    settings = code.folder / ".vscode" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"tokenloupe.tokenizer": "bytes", "tokenloupe.budget": 2 * count(EXAMPLE)}))
    expect(code.status).to_contain_text("50% of budget with o200k_base · bytes")
    code.status.hover()
    expect(code.page.locator(".workbench-hover")).to_contain_text("judged with o200k_base")


def test_an_estimate_offers_no_steps(code):
    pytest.importorskip("ctok")
    code.open("estimated.txt", "Tokenization")
    expect(code.hints).to_have_count(1)
    code.switch_to("claude")
    expect(code.status).to_contain_text("≈")
    code.go_to(1, 3)
    code.hover("this is an estimate")
    expect(code.page.locator(".monaco-hover").get_by_text("Show the steps")).to_have_count(0)
    code.switch_back()


def test_a_stand_in_says_what_it_is(code, snap):
    code.switch_to("kimi-k2")
    expect(code.status).to_have_text(f"≈{count(EXAMPLE)} tokens · kimi-k2 (stand-in)")
    expect(code.notifications.first).to_contain_text("o200k_base stands in")
    snap(code.page, "stand-in")
    code.run("Tokenloupe: Toggle Token Colours")
    expect(code.notifications.filter(has_text="no pieces")).to_have_count(1)
    code.run("Tokenloupe: Toggle Token Colours")
    code.run("Notifications: Clear All Notifications")
    code.switch_back()


def test_a_long_file_name_is_shortened(code, snap):
    name = "Some-Very-Long-Model-Name-70B-Instruct-abliterated-v2-imatrix-Q4_K_M.gguf"
    (code.folder / name).write_bytes(gguf_byte_level())
    code.page.set_viewport_size({"width": 900, "height": 600})
    code.switch_to(name)
    expect(code.status).to_contain_text("Some-Very-Long-Mode…")
    expect(code.status).to_be_in_viewport(ratio=1)
    expect(code.lenses.first).not_to_contain_text("imatrix")
    snap(code.page, "long-name")
    code.page.set_viewport_size({"width": 1280, "height": 760})
    code.switch_back()
