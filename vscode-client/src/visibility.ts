// Whether a document shows hints and lenses: by the choice made for its file, or else by `tokenloupe.hints`.
import { basename } from "node:path";
import { ConfigurationTarget, EventEmitter, type ExtensionContext, type TextDocument, window, workspace } from "vscode";

const FILE_CHOICES = "hintsByFile";

export class HintVisibility {
  private readonly changes = new EventEmitter<void>();
  readonly onChange = this.changes.event;

  constructor(private readonly context: ExtensionContext) {
    const listener = workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("tokenloupe.hints")) this.changes.fire();
    });
    context.subscriptions.push(this.changes, listener);
  }

  isShown(document: TextDocument): boolean {
    return this.fileChoice(document) ?? settingFor(document);
  }

  /** Reverses whichever choice decides for the document. Any other would be overruled by that one. */
  async toggle(document: TextDocument | undefined): Promise<void> {
    if (document && this.fileChoice(document) !== undefined) {
      return this.setForFile(document, !this.isShown(document));
    }
    const values = workspace.getConfiguration("tokenloupe", document).inspect("hints");
    const languageValue = values?.workspaceLanguageValue ?? values?.globalLanguageValue;
    await updateSetting(document, !settingFor(document), languageValue !== undefined);
  }

  /** Asks whether to reverse the hints of the document's file, or of its language. */
  async choose(document: TextDocument): Promise<void> {
    const verb = (isShown: boolean) => (isShown ? "Hide" : "Show");
    const forFile = { label: `${verb(this.isShown(document))} in this file`, description: basename(document.fileName) };
    const forLanguage = { label: `${verb(settingFor(document))} in this language`, description: document.languageId };
    const picked = await window.showQuickPick([forFile, forLanguage], { placeHolder: "Token hints and lenses" });
    if (picked === forFile) await this.setForFile(document, !this.isShown(document));
    if (picked === forLanguage) {
      await updateSetting(document, !settingFor(document), true);
      await this.setForFile(document, settingFor(document));
    }
  }

  private fileChoices(): Record<string, boolean> {
    return this.context.workspaceState.get(FILE_CHOICES, {});
  }

  private fileChoice(document: TextDocument): boolean | undefined {
    return this.fileChoices()[document.uri.toString()];
  }

  /** A choice that agrees with the setting is not kept, so that the file follows the setting again. */
  private async setForFile(document: TextDocument, isShown: boolean): Promise<void> {
    const choices = { ...this.fileChoices(), [document.uri.toString()]: isShown };
    if (isShown === settingFor(document)) delete choices[document.uri.toString()];
    await this.context.workspaceState.update(FILE_CHOICES, choices);
    this.changes.fire();
  }
}

function settingFor(document: TextDocument | undefined): boolean {
  return workspace.getConfiguration("tokenloupe", document).get("hints", true);
}

/** Writes to the workspace's settings if they hold the value now, and otherwise to the user's. */
async function updateSetting(
  document: TextDocument | undefined,
  isShown: boolean,
  forLanguage: boolean,
): Promise<void> {
  const settings = workspace.getConfiguration("tokenloupe", document);
  const values = settings.inspect("hints");
  const workspaceValue = forLanguage ? values?.workspaceLanguageValue : values?.workspaceValue;
  const target = workspaceValue === undefined ? ConfigurationTarget.Global : ConfigurationTarget.Workspace;
  await settings.update("hints", isShown, target, forLanguage);
}
