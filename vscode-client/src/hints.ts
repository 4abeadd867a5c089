// Keeps the count of a long line in sight.
import { type InlayHint, type TextDocument, workspace } from "vscode";
import { isPromptLike } from "./languages";

// An extension is not told how wide an editor is. About this much fits beside the side bar of a small window.
const COLUMNS_IN_SIGHT = 64;
// A hint at the start of a line spoils the indentation of code, so only longer lines get one there.
const COLUMNS_OF_CODE = 88;

/** Where VS Code does not wrap, the end of a long line is out of sight, so its hint goes to the line's start. */
export function moveIntoSight(hints: InlayHint[], document: TextDocument): void {
  if (workspace.getConfiguration("editor", document).get("wordWrap") !== "off") return;
  const mostColumns = isPromptLike(document) ? COLUMNS_IN_SIGHT : COLUMNS_OF_CODE;
  for (const hint of hints.filter(({ position }) => position.character > mostColumns)) {
    const line = document.lineAt(document.validatePosition(hint.position));
    hint.position = hint.position.with({ character: line.firstNonWhitespaceCharacterIndex });
    hint.paddingLeft = false;
    hint.paddingRight = true;
  }
}
