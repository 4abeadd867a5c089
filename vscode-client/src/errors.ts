// Turns errors into text for the user.
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns the error as a sentence for the picker or the explorer. */
export function errorSentence(error: unknown): string {
  const message = errorMessage(error);
  // Only a plain word takes a capital: the message may begin with a name or a path.
  return withoutLinks(message.replace(/^(there|the|this|no|open|only|steps) /, capitalized));
}

/** Returns the error as the text of a notification. */
export function errorNotification(error: unknown): string {
  return withoutLinks(`Tokenloupe: ${errorMessage(error)}`);
}

/** Returns whether a request failed because the text or its settings changed while it ran. */
export function isStale(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified;
}

/** VS Code makes a link of [text](target) in a message, and a link can run a command. */
function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}

function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
