// Locks the explorer's editor group. Otherwise, after a click in the explorer, the next file would open over it.
// A default for workbench.editor.autoLockGroups would be shorter, but it replaces VS Code's own defaults.
import { type WebviewPanel, commands, window } from "vscode";

/** Locks the group the first time that it has the focus, so that the user can unlock it for good. */
export function lockGroupOf(panel: WebviewPanel): void {
  const { title } = panel; // it cannot be read once the panel is closed
  let wasLocked = false;
  panel.onDidChangeViewState(() => {
    const isAlone = window.tabGroups.activeTabGroup.tabs.length === 1;
    if (wasLocked || !panel.active || !isAlone) return;
    wasLocked = true;
    void commands.executeCommand("workbench.action.lockEditorGroup");
  });
  panel.onDidDispose(() => {
    // The last group stays open when it is empty, and would then take no file.
    const isEmpty = window.tabGroups.all.every((group) => group.tabs.every((tab) => tab.label === title));
    if (wasLocked && isEmpty) void commands.executeCommand("workbench.action.unlockEditorGroup");
  });
}
