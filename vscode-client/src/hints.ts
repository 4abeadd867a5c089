// Keeps the count of a long line in sight.
import { type InlayHint, type TextDocument, workspace } from "vscode";
import { isPromptLike } from "./languages";

// An extension is not told how wide an editor is. About this much fits beside the side bar of a small window.
const COLUMNS_IN_SIGHT = 64;

/** Where VS Code does not wrap, the end of a long line is out of sight, so its hint goes to the line's start. */
export function moveIntoSight(hints: InlayHint[], document: TextDocument): void {
  if (!isPromptLike(document) || workspace.getConfiguration("editor", document).get("wordWrap") !== "off") return;
  for (const hint of hints.filter(({ position }) => position.character > COLUMNS_IN_SIGHT)) {
    hint.position = hint.position.with({ character: 0 });
    hint.paddingLeft = false;
    hint.paddingRight = true;
  }
}
