// The status bar item: total, selection, budget, change since HEAD, and tokenizer.
import { type CancellationToken, type Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import type { Connection } from "./connection";
import { Refresher } from "./refresher";

interface Counted {
  tokens: number;
  selection: number | null;
  change: number | null;
  judge: string;
  budget: { unit: string; used: number; limit: number; estimate: boolean }[];
}
type Status = { tokenizer: string; origin: string; estimate: boolean } & (Counted | { reason: string });

// A commit changes the figure with no event to tell of it.
const COMMIT_POLL = 5000;

export class StatusBar implements Disposable {
  private readonly item = window.createStatusBarItem("status", StatusBarAlignment.Right, 101);
  private readonly refresher: Refresher;
  private readonly poll = setInterval(() => window.state.focused && this.refresher.request(), COMMIT_POLL);
  private shownFor?: string;

  constructor(private readonly server: Connection) {
    this.item.name = "Tokenloupe";
    this.item.command = "tokenloupe.pickTokenizer";
    const events = [server.onChange, window.onDidChangeActiveTextEditor, window.onDidChangeTextEditorSelection];
    this.refresher = new Refresher((token) => this.refresh(token), 60, events);
  }

  dispose(): void {
    clearInterval(this.poll);
    this.refresher.dispose();
    this.item.dispose();
  }

  private async refresh(token: CancellationToken): Promise<void> {
    const editor = window.activeTextEditor;
    if (!editor || !this.server.covers(editor.document)) return this.item.hide();
    const target = this.server.target(editor);
    if (target.uri !== this.shownFor) {
      this.shownFor = undefined;
      this.draw("$(loading~spin) tokens", ["Counting"]);
    }
    const status = await this.server.request<Status>("tokenloupe/status", target, token);
    this.shownFor = target.uri;
    const name = lastPart(status.tokenizer) + (status.origin === "default" ? "" : ` (${lastPart(status.origin)})`);
    const origin = `${status.tokenizer} (${status.origin}). Click to switch.`;
    if ("reason" in status) return this.draw(`$(warning) not counted · ${name}`, [`Not counted: ${status.reason}`, origin]);

    const count = (value: number) => figure(value, status.estimate);
    const selection = status.selection === null ? "" : `${count(status.selection)} of `;
    const change = status.change ? `${status.estimate ? "≈" : ""}${status.change > 0 ? "+" : "−"}${figure(Math.abs(status.change))}` : "";
    const budgets = status.budget.map(({ unit, used, limit, estimate }) => ({
      share: used / Math.max(1, limit),
      isOver: used > limit,
      text: `Budget: ${figure(used, estimate)} of ${figure(limit)} ${unit}${unit === "tokens" ? `, with ${status.judge}` : ""}`,
      about: estimate ? "≈" : "",
    }));
    const [tightest] = [...budgets].sort((one, other) => other.share - one.share);
    const percent = tightest && (tightest.isOver ? Math.ceil : Math.floor)(100 * tightest.share);
    const parts = [
      `${selection}${count(status.tokens)} ${status.tokens === 1 ? "token" : "tokens"}${change && ` (${change})`}`,
      tightest && `${tightest.about}${percent}% of budget`,
      name,
    ];
    const tooltip = [...budgets.map(({ text }) => text), change && `${change} since git HEAD`, origin];
    this.draw(parts.filter(Boolean).join(" · "), tooltip, tightest?.isOver);
  }

  private draw(text: string, tooltip: string[], isOver = false): void {
    this.item.text = text;
    this.item.tooltip = tooltip.filter(Boolean).join("\n");
    this.item.backgroundColor = isOver ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    this.item.show();
  }
}

/** Of a path or a hub name. */
function lastPart(name: string): string {
  return name.split(/[/\\]/).filter((part) => part !== "tokenizer.json").at(-1) ?? name;
}

function figure(value: number, isEstimate = false): string {
  return (isEstimate ? "≈" : "") + value.toLocaleString("en");
}
