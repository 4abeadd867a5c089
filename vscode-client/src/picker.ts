// The tokenizer picker, grouped by family.
import { type QuickPickItem, QuickPickItemKind, window } from "vscode";
import type { Connection } from "./connection";

interface Listing {
  name: string;
  aliases: string[];
  family: string;
  about: string;
  status: string;
}

const FAMILIES = { bpe: "BPE", wordpiece: "WordPiece", unigram: "Unigram", estimate: "Estimates", baseline: "Baselines" };
const OTHER = { label: "Another…", description: "a model's name, hf:ORG/NAME, or a tokenizer.json", alwaysShow: true };
const CONFIGURED = { label: "As configured", description: "by your settings or tokenloupe.toml" };

export async function pickTokenizer(server: Connection): Promise<void> {
  const listings = await server.request<Listing[]>("tokenloupe/tokenizers");
  const separator = (label: string) => ({ label, kind: QuickPickItemKind.Separator });
  const items: QuickPickItem[] = Object.entries(FAMILIES).flatMap(([family, title]) => [
    separator(title),
    ...listings
      .filter((listing) => listing.family === family)
      .map(({ name, aliases, about, status }) => ({
        label: name,
        description: [about, ...aliases, status !== "ready" && status].filter(Boolean).join(" · "),
      })),
  ]);
  items.push(separator(""), OTHER, ...(server.switched ? [CONFIGURED] : []));

  const picked = await window.showQuickPick(items, { placeHolder: "Choose a tokenizer", matchOnDescription: true });
  if (picked === CONFIGURED) return server.switchTo(undefined);
  const name = picked === OTHER ? await window.showInputBox({ prompt: `Enter ${OTHER.description}` }) : picked?.label;
  if (name?.trim()) await server.switchTo(name.trim());
}
