// The explorer panel. The server writes the page and its data; this relays between them and the editor.
import { basename } from "node:path";
import {
  type Disposable,
  Selection,
  type TextEditor,
  TextEditorRevealType,
  ViewColumn,
  type WebviewPanel,
  commands,
  env,
  window,
} from "vscode";
import type { Position, Range } from "vscode-languageclient/node";
import { type Connection, type Target, explain, isStale } from "./connection";
import { Refresher } from "./refresher";

type Message =
  | { type: "ready" | "pickTokenizer" }
  | { type: "load"; request: number; view: string; start: number | null; text?: string }
  | { type: "select"; start: number; end: number }
  | { type: "copy"; text: string };

export class Explorer implements Disposable {
  private panel?: WebviewPanel;
  private editor?: TextEditor;
  private view = "tokens";
  /** What the page shows. It stays while the selection is one that a click in the page made. */
  private target?: Target;
  private ownSelection?: Selection;
  /** The word whose steps were asked for, until the cursor moves. */
  private word?: Position;
  private readonly disposables: Disposable[];

  constructor(private readonly server: Connection) {
    const refresher = new Refresher(() => this.post({ type: "changed" }), 150, [server.onChange]);
    const follow = (editor: TextEditor | undefined) => {
      if (!editor || !server.covers(editor.document) || this.ownSelection?.isEqual(editor.selection)) return;
      [this.editor, this.ownSelection] = [editor, undefined];
      refresher.request();
    };
    this.disposables = [
      refresher,
      window.onDidChangeActiveTextEditor(follow),
      window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => textEditor === this.editor && follow(textEditor)),
      window.onDidChangeTextEditorSelection(({ textEditor }) => {
        this.word = undefined;
        follow(textEditor);
      }),
    ];
  }

  async show(view: string, editor = window.activeTextEditor): Promise<void> {
    const html = await this.server.request<string>("tokenloupe/page");
    [this.view, this.editor, this.ownSelection] = [view, editor ?? this.editor, undefined];
    if (this.panel) {
      this.panel.reveal(undefined, true);
      return this.post({ type: "show", view });
    }
    const place = { viewColumn: ViewColumn.Beside, preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [], retainContextWhenHidden: true };
    this.panel = window.createWebviewPanel("tokenloupe.explorer", "Tokens", place, options);
    this.panel.onDidDispose(() => (this.panel = undefined));
    this.panel.webview.onDidReceiveMessage((message: Message) => this.receive(message));
    this.panel.webview.html = html;
  }

  /** For the word at a position, or else at the cursor. */
  async showSteps(uri?: string, position?: Position): Promise<void> {
    this.word = position;
    await this.show("steps", window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri));
  }

  dispose(): void {
    this.panel?.dispose();
    for (const each of this.disposables) each.dispose();
  }

  private post(message: object): void {
    void this.panel?.webview.postMessage(message);
  }

  private async receive(message: Message): Promise<void> {
    switch (message.type) {
      case "ready":
        return this.post({ type: "show", view: this.view });
      case "pickTokenizer":
        return commands.executeCommand("tokenloupe.pickTokenizer");
      case "copy":
        return env.clipboard.writeText(message.text);
      case "select":
        return this.select(message.start, message.end);
      case "load":
        return this.load(message);
    }
  }

  private async load({ request, view, start, text }: Extract<Message, { type: "load" }>): Promise<void> {
    const editor = this.editor;
    let data: object;
    try {
      if (!this.ownSelection && (editor || text === undefined)) this.target = this.server.target(editor);
      const word = view === "steps" ? this.word : undefined;
      const where = word ?? (view === "steps" ? editor?.selection.active : editor?.visibleRanges[0]?.start);
      const position = where && { line: where.line, character: where.character };
      const range = word ? undefined : this.target?.range;
      data = await this.server.request("tokenloupe/view", { uri: this.target?.uri, range, position, view, start, text });
    } catch (error) {
      if (isStale(error)) return; // it asks again
      data = { error: explain(error) };
    }
    const title = editor ? (this.target?.range ? "Selection in " : "") + basename(editor.document.fileName) : "Tokenloupe";
    this.post({ type: "answer", request, data: { ...data, title } });
  }

  private async select(start: number, end: number): Promise<void> {
    const found = await this.server.request<Range>("tokenloupe/locate", { ...this.target, start, end });
    if (!this.editor) return;
    this.ownSelection = new Selection(found.start.line, found.start.character, found.end.line, found.end.character);
    this.editor.selection = this.ownSelection;
    this.editor.revealRange(this.ownSelection, TextEditorRevealType.InCenterIfOutsideViewport);
  }
}
