// Adds links that run the extension's commands to the server's hovers, diagnostics and fixes.
import {
  CodeAction,
  type Command,
  type Diagnostic,
  type Hover,
  MarkdownString,
  type Position,
  Selection,
  type TextDocument,
  TextEditorRevealType,
  Uri,
  commands,
  window,
} from "vscode";

/** Pads the hover's table, which VS Code does not do, and adds a link to the word's steps. */
export function decorateHover(hover: Hover, document: TextDocument, position: Position): void {
  const withTable = hover.contents.find((part) => part instanceof MarkdownString && part.value.includes("\n| "));
  if (!(withTable instanceof MarkdownString)) return; // an estimate has no pieces, and so no steps
  withTable.value = withTable.value.replace(/ \| (?![-:])/g, " | &nbsp;&nbsp;&nbsp;");
  const target = `command:tokenloupe.showSteps?${commandQuery([document.uri.toString(), position])}`;
  // Only this link is trusted; the part that holds the user's text is not.
  const link = new MarkdownString(`[Show the steps](<${target}>)`);
  link.isTrusted = { enabledCommands: ["tokenloupe.showSteps"] };
  hover.contents.push(link);
}

/** Makes a diagnostic's link open its rule's page as a preview, and not as Markdown source. */
export function linkToRulePreview(diagnostic: Diagnostic): void {
  const { code } = diagnostic;
  if (typeof code === "object" && code.target.scheme === "file") {
    const target = Uri.from({
      scheme: "command",
      path: "tokenloupe.showRule",
      query: commandQuery([code.target.toString()]),
    });
    diagnostic.code = { value: code.value, target };
  }
}

/** VS Code's Fix All shows no title, so the server's sentence about the saving is shown once the edit is applied. */
export function reportSavingAfter(action: CodeAction | Command): void {
  if (action instanceof CodeAction && "data" in action && typeof action.data === "string") {
    action.command = { title: action.title, command: "tokenloupe.showSaving", arguments: [action.data] };
  }
}

export async function showRule(page: string): Promise<void> {
  await commands.executeCommand("markdown.showPreviewToSide", Uri.parse(page));
}

/** Puts the cursor on a line, from 1, of the editor whose lens was clicked. */
export function goToLine(line: number): void {
  const editor = window.activeTextEditor;
  if (!editor) return;
  editor.selection = new Selection(line - 1, 0, line - 1, 0);
  editor.revealRange(editor.selection, TextEditorRevealType.InCenter);
}

function commandQuery(values: unknown[]): string {
  return encodeURIComponent(JSON.stringify(values));
}
