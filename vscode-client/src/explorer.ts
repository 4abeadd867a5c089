// The explorer panel. The server writes the page and its data; this relays between them and the editor.
import { basename } from "node:path";
import {
  type CancellationToken,
  CancellationTokenSource,
  type Disposable,
  type Position as EditorPosition,
  Selection,
  type TextEditor,
  TextEditorRevealType,
  Uri,
  ViewColumn,
  type WebviewPanel,
  commands,
  env,
  window,
} from "vscode";
import type { Position, Range } from "vscode-languageclient/node";
import type { Connection, Target } from "./connection";
import { errorNotification, errorSentence, isStale } from "./errors";
import { EXPLORER_TYPE, type Focus } from "./focus";
import { lockGroupOf } from "./lock";
import { Refresher } from "./refresher";

/** The page asks for a view: of an example's `text` if it gives one, and otherwise of the document. */
interface Load {
  type: "load";
  request: number;
  view: string;
  start: number | null;
  text?: string;
}

type Message =
  | Load
  | { type: "ready" | "pickTokenizer" }
  | { type: "select"; start: number; end: number }
  | { type: "copy"; text: string }
  | { type: "open"; uri: string };

const DELAY_MILLISECONDS = 150;
const NO_DOCUMENT = "Open a prompt to see its tokens, or choose an example from the menu above.";

export class Explorer implements Disposable {
  private panel?: WebviewPanel;
  /** The view that was asked for, which the page opens with. */
  private view?: string;
  private editor?: TextEditor;
  /** The document or range that the page shows. A selection made by a click in the page does not change it. */
  private target?: Target;
  private clickedSelection?: Selection;
  /** The word whose steps were asked for, until the cursor moves. */
  private askedWord?: Position;
  /** Whether the user has scrolled or moved the cursor. If not, the page stays where Earlier or Later took it. */
  private hasMoved = false;
  private loading?: CancellationTokenSource;
  private readonly refresher: Refresher;
  private readonly listeners: Disposable[];

  constructor(
    private readonly server: Connection,
    private readonly focus: Focus,
  ) {
    this.refresher = new Refresher(() => this.postChange(), DELAY_MILLISECONDS, [server.onChange]);
    this.listeners = [
      window.registerWebviewPanelSerializer(EXPLORER_TYPE, { deserializeWebviewPanel: (panel) => this.restore(panel) }),
      focus.onChange(() => this.followFocus()),
      server.onChange(() => this.followFocus()),
      window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.followCursor(textEditor)),
      window.onDidChangeTextEditorSelection(({ textEditor }) => {
        this.askedWord = undefined;
        this.followCursor(textEditor);
      }),
    ];
  }

  /** Opens a view. A link or a lens gives the `uri` of its document, whose editor may not be the active one. */
  async show(view: string, uri?: string): Promise<void> {
    const html = await this.server.request<string>("tokenloupe/page");
    const linkedEditor = window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri);
    if (linkedEditor && linkedEditor.document !== this.focus.lastCounted?.document) {
      await window.showTextDocument(linkedEditor.document, linkedEditor.viewColumn);
    }
    this.followFocus();
    if (this.panel) {
      this.panel.reveal(undefined, true);
      return this.post({ type: "show", view });
    }
    this.view = view;
    const place = { viewColumn: ViewColumn.Beside, preserveFocus: true };
    this.attach(window.createWebviewPanel(EXPLORER_TYPE, "Tokens", place, { retainContextWhenHidden: true }), html);
  }

  /** Takes over a panel that was open before the window was reloaded. The page remembers its own view. */
  private async restore(panel: WebviewPanel): Promise<void> {
    const html = await this.server.request<string>("tokenloupe/page");
    if (this.panel) return void panel.dispose();
    this.attach(panel, html);
    this.followFocus();
  }

  private attach(panel: WebviewPanel, html: string): void {
    this.panel = panel;
    lockGroupOf(panel);
    panel.onDidDispose(() => (this.panel = undefined));
    panel.webview.options = { enableScripts: true, localResourceRoots: [] };
    panel.webview.onDidReceiveMessage((message: Message) =>
      this.receive(message).catch((error) => window.showErrorMessage(errorNotification(error))),
    );
    panel.webview.html = html;
  }

  /** Shows the steps of the word at a position, or else at the cursor. */
  async showSteps(uri?: string, position?: Position): Promise<void> {
    await this.show("steps", uri);
    this.askedWord = position;
  }

  dispose(): void {
    for (const each of [this.refresher, ...this.listeners]) each.dispose();
  }

  private followFocus(): void {
    const editor = this.focus.lastCounted;
    if (editor === this.editor) return;
    const isSameDocument = editor?.document === this.editor?.document;
    this.editor = editor;
    if (!isSameDocument) {
      this.clickedSelection = undefined;
      this.askedWord = undefined;
      this.hasMoved = true;
    }
    this.refresher.request();
  }

  private followCursor(editor: TextEditor): void {
    if (editor !== this.editor || this.clickedSelection?.isEqual(editor.selection)) return;
    this.clickedSelection = undefined;
    this.hasMoved = true;
    this.refresher.request();
  }

  private postChange(): void {
    this.post({ type: "changed", keepsPlace: !this.hasMoved });
    this.hasMoved = false;
  }

  private post(message: object): void {
    void this.panel?.webview.postMessage(message);
  }

  private async receive(message: Message): Promise<void> {
    switch (message.type) {
      case "ready":
        this.post(this.view ? { type: "show", view: this.view } : { type: "changed", keepsPlace: true });
        this.view = undefined;
        return;
      case "pickTokenizer":
        return commands.executeCommand("tokenloupe.pickTokenizer");
      case "copy":
        return env.clipboard.writeText(message.text);
      case "select":
        return this.select(message.start, message.end);
      case "open":
        return this.open(Uri.parse(message.uri));
      case "load":
        return this.load(message);
    }
  }

  private async load(load: Load): Promise<void> {
    this.loading?.cancel(); // the page shows only the answer to its last request
    this.loading = new CancellationTokenSource();
    const { token } = this.loading;
    if (!this.editor || !this.server.covers(this.editor.document)) this.target = undefined;
    else if (!this.clickedSelection) this.target = this.server.target(this.editor);

    let data: object;
    try {
      data = await this.viewData(load, token);
    } catch (error) {
      if (isStale(error) || token.isCancellationRequested) return; // the page asks again
      data = { error: errorSentence(error) };
    }
    this.post({ type: "answer", request: load.request, data: { ...data, title: this.title(load.view) } });
  }

  private async viewData({ view, start, text }: Load, token: CancellationToken): Promise<object> {
    const uri = this.target?.uri;
    if (text !== undefined) return this.server.request("tokenloupe/view", { uri, view, start, text }, token);
    if (!uri && this.server.isRunning) return { empty: NO_DOCUMENT };
    if (view === "context") {
      const isFile = uri?.startsWith("file:");
      return isFile
        ? this.server.request("tokenloupe/context", { uri }, token)
        : { empty: "Save this text to a file first." };
    }
    const range = view === "steps" && this.askedWord ? undefined : this.target?.range;
    const place = this.place(view);
    const position = place && { line: place.line, character: place.character };
    return this.server.request("tokenloupe/view", { uri, range, position, view, start }, token);
  }

  /** Returns where a view starts: Steps at a word, and the others at the first line in sight. */
  private place(view: string): Position | undefined {
    if (view !== "steps") return this.editor?.visibleRanges[0]?.start;
    return this.askedWord ?? this.clickedSelection?.start ?? (this.editor && characterAtCursor(this.editor));
  }

  private title(view: string): string {
    if (!this.editor || !this.target) return "Tokenloupe";
    const name = basename(this.editor.document.fileName);
    return this.target.range && view !== "context" ? `Selection in ${name}` : name;
  }

  private async select(start: number, end: number): Promise<void> {
    const found = await this.server.request<Range>("tokenloupe/locate", { ...this.target, start, end });
    const selection = new Selection(found.start.line, found.start.character, found.end.line, found.end.character);
    this.clickedSelection = selection;
    this.askedWord = undefined;
    // An editor that is behind another tab can no longer be changed.
    if (!this.editor || !window.visibleTextEditors.includes(this.editor)) return;
    this.editor.selection = selection;
    this.editor.revealRange(selection, TextEditorRevealType.InCenterIfOutsideViewport);
  }

  /** Opens a file beside the explorer, and not over it. */
  private async open(uri: Uri): Promise<void> {
    const otherGroup = window.tabGroups.all.find((group) => group.viewColumn !== this.panel?.viewColumn);
    await window.showTextDocument(uri, { viewColumn: otherGroup?.viewColumn ?? ViewColumn.Beside });
  }
}

/** A cursor stands between two characters. At the end of a word, the one before it is meant. */
function characterAtCursor({ document, selection }: TextEditor): EditorPosition {
  const cursor = selection.start;
  const endsWord = selection.isEmpty && document.getWordRangeAtPosition(cursor)?.end.isEqual(cursor);
  return endsWord ? cursor.translate(0, -1) : cursor;
}
