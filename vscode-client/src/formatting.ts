// Figures and names, as the status bar and the picker show them.

export function figure(value: number, isEstimate = false): string {
  const digits = value.toLocaleString("en");
  return isEstimate ? `≈${digits}` : digits;
}

export function tokenCount(value: number, isEstimate = false): string {
  const unit = value === 1 ? "token" : "tokens";
  return `${figure(value, isEstimate)} ${unit}`;
}

/** Joins the parts that are present with a dot between them. */
export function joined(parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
