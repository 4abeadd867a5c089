// Which editor the status bar, the explorer and the commands are about.
import {
  type Disposable,
  EventEmitter,
  TabInputText,
  TabInputWebview,
  type TextEditor,
  window,
  workspace,
} from "vscode";
import type { Connection } from "./connection";

export const EXPLORER_TYPE = "tokenloupe.explorer";

export class Focus implements Disposable {
  private readonly changes = new EventEmitter<void>();
  private readonly listeners: Disposable[];
  private lastEditor?: TextEditor;
  /** Fires when the focus moves, or a tab opens or closes. */
  readonly onChange = this.changes.event;

  constructor(private readonly server: Connection) {
    const update = () => {
      this.rememberActiveEditor();
      this.changes.fire();
    };
    this.listeners = [
      server.onChange(() => this.rememberActiveEditor()),
      window.onDidChangeActiveTextEditor(update),
      window.onDidChangeVisibleTextEditors(update),
      window.tabGroups.onDidChangeTabs(update),
      window.tabGroups.onDidChangeTabGroups(update),
      workspace.onDidCloseTextDocument(update),
    ];
  }

  /** The last editor to have the focus among those that are counted, until its file is closed. */
  get lastCounted(): TextEditor | undefined {
    const editor = this.lastEditor;
    return editor && this.server.covers(editor.document) && isInAnyTab(editor) ? editor : undefined;
  }

  /** The active editor, or while the explorer has the focus, the editor that it shows. */
  get editor(): TextEditor | undefined {
    const input = window.tabGroups.activeTabGroup.activeTab?.input;
    const isExplorer = input instanceof TabInputWebview && input.viewType.endsWith(EXPLORER_TYPE);
    return isExplorer ? this.lastCounted : window.activeTextEditor;
  }

  dispose(): void {
    for (const each of [this.changes, ...this.listeners]) each.dispose();
  }

  private rememberActiveEditor(): void {
    // After a reload the explorer may have the focus, so that no editor has had it yet.
    const isCounted = ({ document }: TextEditor) => this.server.covers(document);
    const editor = window.activeTextEditor ?? (this.lastEditor ? undefined : window.visibleTextEditors.find(isCounted));
    if (editor && isCounted(editor)) this.lastEditor = editor;
  }
}

/** VS Code may keep a document open for minutes after its last tab has closed. */
function isInAnyTab(editor: TextEditor): boolean {
  if (window.visibleTextEditors.includes(editor)) return true;
  const inputs = window.tabGroups.all.flatMap((group) => group.tabs).map((tab) => tab.input);
  return inputs.some(
    (input) => input instanceof TabInputText && input.uri.toString() === editor.document.uri.toString(),
  );
}
