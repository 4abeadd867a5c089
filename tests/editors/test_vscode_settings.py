"""The quick fix that changes a project's settings, in real VS Code."""

from playwright.sync_api import expect


def test_turning_a_rule_off_edits_the_unsaved_settings(code):
    code.open("tokenloupe.toml", "budget = 100\n")
    code.line("budget").click()
    code.page.keyboard.press("Home")
    code.page.keyboard.type("# Unsaved\n")
    expect(code.line("Unsaved")).to_be_visible()
    code.open("a.prompt.md", "Keep it  short.\n")
    expect(code.page.locator(".squiggly-info")).to_have_count(1)

    code.go_to(1, 9)
    action = code.page.locator(".action-widget .monaco-list-row", has_text="Turn double-space off for this file")
    code.until(action, lambda: code.page.keyboard.press("Control+."))
    code.page.keyboard.press("ArrowDown")
    code.page.keyboard.press("Enter")
    expect(code.page.locator(".squiggly-info")).to_have_count(0)

    code.open("tokenloupe.toml")
    expect(code.line("Unsaved")).to_be_visible()
    expect(code.line("double-space")).to_be_visible()
