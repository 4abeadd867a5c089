// Colours tokens in the editor with decorations; semantic tokens would displace the language's own.
import { type CancellationToken, type Disposable, Range, type TextEditor, ThemeColor, window } from "vscode";
import type { Connection } from "./connection";
import { errorNotification, isStale } from "./errors";
import { Refresher } from "./refresher";

type Boundary = [line: number, start: number, end: number, isUnknown: boolean];

const HUES = ["#4f93f5", "#f0a030", "#35b57f", "#b278f0"];
const LINES_AROUND_THE_VIEW = 20;
const DELAY_MILLISECONDS = 60;

export class TokenColours implements Disposable {
  private readonly knownStyles = HUES.map((hue) =>
    window.createTextEditorDecorationType({
      backgroundColor: `${hue}40`,
      borderColor: hue,
      borderStyle: "solid",
      borderWidth: "0 0 0 1px",
    }),
  );
  private readonly unknownStyle = window.createTextEditorDecorationType({
    outline: "1px dashed",
    outlineColor: new ThemeColor("errorForeground"),
  });
  private readonly refresher: Refresher;
  private isOn = false;
  private lastProblem?: string;

  constructor(private readonly server: Connection) {
    const events = [server.onChange, window.onDidChangeVisibleTextEditors, window.onDidChangeTextEditorVisibleRanges];
    this.refresher = new Refresher(
      (token) => this.refresh(token),
      DELAY_MILLISECONDS,
      events,
      () => window.activeTextEditor,
    );
  }

  async toggle(): Promise<void> {
    this.isOn = !this.isOn;
    this.lastProblem = undefined;
    for (const editor of window.visibleTextEditors) this.draw(editor, []);
    await this.refresh();
  }

  dispose(): void {
    for (const each of [this.refresher, this.unknownStyle, ...this.knownStyles]) each.dispose();
  }

  private async refresh(token?: CancellationToken): Promise<void> {
    for (const editor of window.visibleTextEditors) {
      const first = editor.visibleRanges[0];
      const last = editor.visibleRanges.at(-1);
      if (!this.isOn || !first || !last || !this.server.covers(editor.document)) continue;
      const { uri } = this.server.target(editor);
      const range = {
        start: { line: Math.max(0, first.start.line - LINES_AROUND_THE_VIEW), character: 0 },
        end: { line: last.end.line + LINES_AROUND_THE_VIEW, character: 0 },
      };
      try {
        const boundaries = await this.server.request<Boundary[]>("tokenloupe/boundaries", { uri, range }, token);
        if (this.isOn) this.draw(editor, boundaries);
      } catch (error) {
        if (isStale(error) || token?.isCancellationRequested) continue;
        this.draw(editor, []); // no colours are better than another tokenizer's
        const problem = errorNotification(error);
        if (problem !== this.lastProblem) void window.showInformationMessage(`${problem}. No tokens are coloured.`);
        this.lastProblem = problem;
      }
    }
  }

  private draw(editor: TextEditor, boundaries: Boundary[]): void {
    const styles = [...this.knownStyles, this.unknownStyle];
    const rangesByStyle = new Map(styles.map((style) => [style, [] as Range[]]));
    let hue = 0;
    let previousLine = -1;
    for (const [line, start, end, isUnknown] of boundaries) {
      // Each line starts its colours afresh, so that neither scrolling nor typing repaints the others.
      hue = line === previousLine ? hue + 1 : line;
      previousLine = line;
      const style = isUnknown ? this.unknownStyle : this.knownStyles[hue % HUES.length];
      if (style && end > start) rangesByStyle.get(style)?.push(new Range(line, start, line, end));
    }
    for (const [style, ranges] of rangesByStyle) editor.setDecorations(style, ranges);
  }
}
