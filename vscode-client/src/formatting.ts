// Figures and names, as the status bar and the picker show them.

export function figure(value: number, isEstimate = false): string {
  const digits = value.toLocaleString("en");
  return isEstimate ? `≈${digits}` : digits;
}

export function tokenCount(value: number, isEstimate = false): string {
  const unit = value === 1 ? "token" : "tokens";
  return `${figure(value, isEstimate)} ${unit}`;
}

/** Returns the last part of a path or a hub name that tells one tokenizer from another. */
export function shortName(name: string): string {
  const parts = name.split(/[/\\]/).filter((part) => part !== "tokenizer.json");
  return parts.at(-1) ?? name;
}

/** Joins the parts that are present with a dot between them. */
export function joined(parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
