// The tokenizer picker. Its first row stands for whatever is typed, so Enter never picks a partial match.
import {
  CancellationTokenSource,
  InputBoxValidationSeverity,
  type QuickInput,
  QuickInputButtons,
  type QuickPickItem,
  QuickPickItemKind,
  ThemeIcon,
  window,
  workspace,
} from "vscode";
import type { Connection } from "./connection";
import { errorNotification, errorSentence } from "./errors";
import { joined, tokenCount } from "./formatting";

interface Listing {
  name: string;
  aliases: string[];
  family: string;
  about: string;
  status: string;
}

type Counts = Record<string, { tokens: number; estimate: boolean }>;

interface Row extends QuickPickItem {
  action?: "useTyped" | "use" | "useConfigured" | "saveActive";
}

const TITLE = "Switch Tokenizer";
const WHAT_TO_TYPE = "a model's name, hf:ORG/NAME, ollama:NAME or a path";
const FAMILY_TITLES: Record<string, string> = {
  bpe: "BPE",
  wordpiece: "WordPiece",
  unigram: "Unigram",
  estimate: "Estimates",
  baseline: "Baselines",
};
const SAVE_BUTTON = { iconPath: new ThemeIcon("save"), tooltip: "Use, and save to the project's settings" };

export class TokenizerPicker {
  /** `uri` is the document to count and to save a choice for, if one is open. */
  constructor(
    private readonly server: Connection,
    private readonly uri: string | undefined,
  ) {}

  async show(): Promise<void> {
    const [listings, active] = await Promise.all([
      this.server.request<Listing[]>("tokenloupe/tokenizers"),
      this.server.request<string>("tokenloupe/activeTokenizer", { uri: this.uri }),
    ]);
    const picker = window.createQuickPick<Row>();
    let counts: Counts = {};
    const draw = () => {
      picker.items = [typedRow(picker.value), ...this.actionRows(), ...tokenizerRows(listings, active, counts)];
    };
    const highlight = (label: string | undefined) => {
      picker.activeItems = picker.items.filter((row) => row.action && row.label === label).slice(0, 1);
    };
    picker.title = TITLE;
    picker.placeholder = `Choose one, or type ${WHAT_TO_TYPE}`;
    picker.matchOnDescription = true;
    // VS Code honours this, but leaves it out of its types. It keeps the typed row first.
    Object.assign(picker, { sortByLabel: false });
    picker.onDidChangeValue(draw);
    picker.onDidAccept(() => {
      const [row] = picker.selectedItems;
      const name = row?.action === "use" ? row.label : picker.value.trim();
      if (row?.action === "useConfigured") void this.apply(picker, () => this.server.switchTo(undefined));
      else if (row?.action === "saveActive")
        void this.apply(picker, () => this.save(this.server.switchedTokenizer ?? active));
      else if (name) void this.use(picker, name, false);
    });
    picker.onDidTriggerItemButton(({ item }) => void this.use(picker, item.label, true));

    const counting = new CancellationTokenSource();
    picker.onDidHide(() => {
      counting.cancel();
      picker.dispose();
    });
    draw();
    highlight(active);
    picker.show();

    if (!this.uri) return;
    // A long file takes a while to count, so the list is shown first. It works without the counts too.
    counts = await this.server
      .request<Counts>("tokenloupe/counts", { uri: this.uri }, counting.token)
      .catch(() => ({}));
    if (counting.token.isCancellationRequested) return;
    const highlighted = picker.activeItems[0]?.label;
    draw();
    if (!picker.value) highlight(highlighted ?? active);
  }

  private actionRows(): Row[] {
    const switched = this.server.switchedTokenizer;
    if (!switched) return [];
    return [
      {
        action: "saveActive",
        label: "Save to the project's settings",
        description: switched,
        iconPath: new ThemeIcon("save"),
      },
      {
        action: "useConfigured",
        label: "As configured",
        description: "go back to what your settings say",
        iconPath: new ThemeIcon("discard"),
      },
    ];
  }

  private async apply(input: QuickInput, action: () => Promise<void>): Promise<void> {
    input.hide();
    await action().catch((error) => window.showErrorMessage(errorNotification(error)));
  }

  /** The input stays open while the tokenizer loads, so that a mistake can be corrected, and Escape cancels. */
  private async use(input: QuickInput, typed: string, isSaved: boolean): Promise<void> {
    const name = typed.replace(/^(["'])(.+)\1$/, "$2"); // a path is often copied with its quotes
    const loading = new CancellationTokenSource();
    input.onDidHide(() => loading.cancel());
    input.busy = true;
    input.ignoreFocusOut = true;
    try {
      await this.server.switchTo(name, loading.token);
    } catch (error) {
      if (!loading.token.isCancellationRequested) this.askAgain(name, errorSentence(error), isSaved);
      return;
    }
    if (isSaved) await this.apply(input, () => this.save(name));
    else input.hide();
  }

  /** A list cannot show a message of several lines, so a box with the same text takes its place. */
  private askAgain(name: string, mistake: string, isSaved: boolean): void {
    const box = window.createInputBox();
    box.title = TITLE;
    box.value = name;
    box.valueSelection = [name.length, name.length];
    box.prompt = `Type ${WHAT_TO_TYPE}`;
    box.validationMessage = { message: mistake, severity: InputBoxValidationSeverity.Error };
    box.buttons = [QuickInputButtons.Back];
    box.onDidTriggerButton(() => void this.apply(box, () => this.show()));
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidAccept(() => {
      if (box.value.trim()) void this.use(box, box.value.trim(), isSaved);
    });
    box.onDidHide(() => box.dispose());
    box.show();
  }

  private async save(name: string): Promise<void> {
    await this.server.request("tokenloupe/saveTokenizer", { name, uri: this.uri });
    // The switch is no longer needed, unless the editor's own setting would overrule the project's.
    if (!workspace.getConfiguration("tokenloupe").get("tokenizer")) await this.server.switchTo(undefined);
  }
}

/** The row is there before anything is typed, so that it is first however quickly Enter follows. */
function typedRow(typed: string): Row {
  const row: Row = {
    action: "useTyped",
    label: "Another…",
    description: "type its name",
    iconPath: new ThemeIcon("edit"),
    alwaysShow: true,
  };
  if (!typed.trim()) return row;
  return { ...row, label: typed.trim(), description: "use this name", buttons: [SAVE_BUTTON] };
}

function tokenizerRows(listings: Listing[], active: string, counts: Counts): Row[] {
  // The one in use comes first, so that highlighting it scrolls nothing out of sight.
  const unlisted = { name: active, aliases: [], about: "", status: "ready" };
  const inUse = { ...(listings.find((listing) => listing.name === active) ?? unlisted), family: "In use" };
  const all = [inUse, ...listings.filter((listing) => listing.name !== active)];
  const families = new Set(all.map((listing) => listing.family));
  return [...families].flatMap((family) => [
    { label: FAMILY_TITLES[family] ?? family, kind: QuickPickItemKind.Separator },
    ...all.filter((listing) => listing.family === family).map((listing) => tokenizerRow(listing, active, counts)),
  ]);
}

function tokenizerRow({ name, aliases, about, status }: Listing, active: string, counts: Counts): Row {
  const count = counts[name];
  const countText = count && tokenCount(count.tokens, count.estimate);
  const statusText = status === "ready" ? undefined : status;
  return {
    action: "use",
    label: name,
    description: joined([countText, statusText, about, ...aliases]),
    iconPath: new ThemeIcon(name === active ? "check" : "blank"),
    buttons: [SAVE_BUTTON],
  };
}
