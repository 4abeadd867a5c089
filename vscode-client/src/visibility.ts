// Whether a document shows hints and lenses: by the choice made for its file, or else by `tokenloupe.hints`.
import { basename } from "node:path";
import { ConfigurationTarget, EventEmitter, type ExtensionContext, type TextDocument, window, workspace } from "vscode";
import { languageFamily } from "./languages";

const FILE_CHOICES = "hintsByFile";

export class HintVisibility {
  private readonly changes = new EventEmitter<void>();
  /** VS Code reuses the name of an untitled document, so its choice is forgotten when it is closed. */
  private readonly untitledChoices = new Map<string, boolean>();
  readonly onChange = this.changes.event;

  constructor(private readonly context: ExtensionContext) {
    context.subscriptions.push(
      this.changes,
      workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration("tokenloupe.hints")) this.changes.fire();
      }),
      workspace.onDidCloseTextDocument(({ uri, isClosed }) => isClosed && this.untitledChoices.delete(uri.toString())),
    );
  }

  isShown(document: TextDocument): boolean {
    return this.fileChoice(document) ?? settingFor(document);
  }

  /** Reverses the most specific choice that applies: the file's, else its language's, else the general setting. */
  async toggle(document: TextDocument | undefined): Promise<void> {
    if (document && this.fileChoice(document) !== undefined) {
      return this.setForFile(document, !this.isShown(document));
    }
    const language = document && decidingLanguage(document);
    await updateSetting(language, !settingFor(document));
  }

  /** Asks whether to reverse the hints of the document's file, or of its language. */
  async choose(document: TextDocument): Promise<void> {
    const verb = (isShown: boolean) => (isShown ? "Hide" : "Show");
    const language = decidingLanguage(document) ?? languageFamily(document);
    const forFile = { label: `${verb(this.isShown(document))} in this file`, description: basename(document.fileName) };
    const forLanguage = { label: `${verb(settingFor(document))} in this language`, description: language };
    const picked = await window.showQuickPick([forFile, forLanguage], { placeHolder: "Token hints and lenses" });
    if (picked === forFile) await this.setForFile(document, !this.isShown(document));
    if (picked === forLanguage) {
      await updateSetting(language, !settingFor(document));
      await this.setForFile(document, settingFor(document));
    }
  }

  private savedChoices(): Map<string, boolean> {
    return new Map(Object.entries(this.context.workspaceState.get<Record<string, boolean>>(FILE_CHOICES, {})));
  }

  private fileChoice({ uri, isUntitled }: TextDocument): boolean | undefined {
    return (isUntitled ? this.untitledChoices : this.savedChoices()).get(uri.toString());
  }

  /** A choice that agrees with the setting is not kept, so that the file follows the setting again. */
  private async setForFile(document: TextDocument, isShown: boolean): Promise<void> {
    const choices = document.isUntitled ? this.untitledChoices : this.savedChoices();
    if (isShown === settingFor(document)) choices.delete(document.uri.toString());
    else choices.set(document.uri.toString(), isShown);
    if (!document.isUntitled) await this.context.workspaceState.update(FILE_CHOICES, Object.fromEntries(choices));
    this.changes.fire();
  }
}

function settingsOf(languageId: string | undefined) {
  return workspace.getConfiguration("tokenloupe", languageId ? { languageId } : undefined);
}

/** Returns the language whose own setting decides for a document, if one has such a setting. */
function decidingLanguage(document: TextDocument): string | undefined {
  return [document.languageId, languageFamily(document)].find((language) => {
    const values = settingsOf(language).inspect("hints");
    return (values?.workspaceLanguageValue ?? values?.globalLanguageValue) !== undefined;
  });
}

function settingFor(document: TextDocument | undefined): boolean {
  const scope = document && { uri: document.uri, languageId: decidingLanguage(document) ?? document.languageId };
  return workspace.getConfiguration("tokenloupe", scope).get("hints", true);
}

/**
 * Writes to the workspace's settings if they hold the value now, and otherwise to the user's.
 * A value that equals the inherited one is removed, so that it does not overrule a later choice.
 */
async function updateSetting(language: string | undefined, isShown: boolean): Promise<void> {
  const values = settingsOf(language).inspect<boolean>("hints");
  const isInWorkspace = (language ? values?.workspaceLanguageValue : values?.workspaceValue) !== undefined;
  const userValue = language ? values?.globalLanguageValue : values?.globalValue;
  const generalValue = language ? settingsOf(undefined).get("hints", true) : true;
  const inherited = isInWorkspace ? (userValue ?? generalValue) : generalValue;
  const target = isInWorkspace ? ConfigurationTarget.Workspace : ConfigurationTarget.Global;
  await settingsOf(language).update("hints", isShown === inherited ? undefined : isShown, target, Boolean(language));
}
