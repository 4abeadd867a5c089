// Colours tokens in the editor with decorations; semantic tokens would displace the language's own.
import { type Disposable, Range, type TextEditor, ThemeColor, window } from "vscode";
import { type Connection, isStale } from "./connection";
import { Refresher } from "./refresher";

type Boundary = [line: number, start: number, end: number, unknown: boolean];

const HUES = ["#4f93f5", "#f0a030", "#35b57f", "#b278f0"];
const SPARE_LINES = 20;

export class Colours implements Disposable {
  private readonly known = HUES.map((hue) =>
    window.createTextEditorDecorationType({ backgroundColor: `${hue}40`, borderColor: hue, borderStyle: "solid", borderWidth: "0 0 0 1px" }),
  );
  private readonly unknown = window.createTextEditorDecorationType({
    outline: "1px dashed",
    outlineColor: new ThemeColor("errorForeground"),
  });
  private readonly refresher: Refresher;
  private isOn = false;

  constructor(private readonly server: Connection) {
    const events = [server.onChange, window.onDidChangeVisibleTextEditors, window.onDidChangeTextEditorVisibleRanges];
    this.refresher = new Refresher(() => this.refresh(), 60, events);
  }

  async toggle(): Promise<void> {
    this.isOn = !this.isOn;
    for (const editor of window.visibleTextEditors) this.draw(editor, []);
    await this.refresh();
  }

  dispose(): void {
    for (const each of [this.refresher, this.unknown, ...this.known]) each.dispose();
  }

  private async refresh(): Promise<void> {
    for (const editor of window.visibleTextEditors) {
      const [first, last] = [editor.visibleRanges[0], editor.visibleRanges.at(-1)];
      if (!this.isOn || !first || !last || !this.server.covers(editor.document)) continue;
      const range = {
        start: { line: Math.max(0, first.start.line - SPARE_LINES), character: 0 },
        end: { line: last.end.line + SPARE_LINES, character: 0 },
      };
      const boundaries = await this.server
        .request<Boundary[]>("tokenloupe/boundaries", { ...this.server.target(editor), range })
        .catch((error) => (isStale(error) ? undefined : [])); // no colours are better than another tokenizer's
      if (boundaries && this.isOn) this.draw(editor, boundaries);
    }
  }

  private draw(editor: TextEditor, boundaries: Boundary[]): void {
    const ranges = new Map([...this.known, this.unknown].map((type) => [type, [] as Range[]]));
    let hue = 0;
    boundaries.forEach(([line, start, end, isUnknown], at) => {
      // Each line starts its colours afresh, so that neither scrolling nor typing repaints the others.
      hue = boundaries[at - 1]?.[0] === line ? hue + 1 : line;
      const type = isUnknown ? this.unknown : this.known[hue % HUES.length];
      if (type && end > start) ranges.get(type)?.push(new Range(line, start, line, end));
    });
    for (const [type, where] of ranges) editor.setDecorations(type, where);
  }
}
