// The language client, its settings, and its life from start to restart.
import {
  type CancellationToken,
  CancellationTokenSource,
  EventEmitter,
  type ExtensionContext,
  MarkdownString,
  type TextDocument,
  type TextEditor,
  commands,
  languages,
  window,
  workspace,
} from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  InlayHintRequest,
  LSPErrorCodes,
  LanguageClient,
  type Middleware,
  type Range,
  ResponseError,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import { serverExecutable } from "./environment";

const PROMPTS = ["prompt", "instructions", "chatagent", "chatmode", "skill"];
const TEXT = ["markdown", "mdx", "plaintext", "jinja", "jinja-md", "handlebars", "liquid", "json", "jsonc", "jsonl", "yaml"];
const CODE = ["python", "javascript", "javascriptreact", "typescript", "typescriptreact"];
const SERVER_SETTINGS = ["tokenizer", "special-tokens", "max-file-size", "budget", "rules", "exclude", "files"];
const RESTART_SETTINGS = ["serverPath", "pythonPath", "languages"];
const SWITCHED = "switchedTokenizer";

export interface Target {
  uri: string;
  range?: Range;
}

/** A message for a notification, in which no text can become a link. */
export function explain(error: unknown): string {
  return `Tokenloupe: ${error instanceof Error ? error.message : String(error)}`.replaceAll("](", "] (");
}

/** The text or its settings changed under a request. */
export function isStale(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified;
}

export class Connection {
  private readonly log = window.createOutputChannel("Tokenloupe", { log: true });
  private readonly changes = new EventEmitter<void>();
  private client?: LanguageClient;
  private starting = Promise.resolve();
  /** Fires when any answer that the server gave may be out of date. */
  readonly onChange = this.changes.event;

  constructor(private readonly context: ExtensionContext) {
    context.subscriptions.push(
      this.log,
      workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      workspace.onDidChangeTextDocument(({ document }) => this.covers(document) && this.changes.fire()),
      workspace.onDidChangeConfiguration((event) => {
        const changed = (key: string) => event.affectsConfiguration(`tokenloupe.${key}`);
        if (RESTART_SETTINGS.some(changed)) void this.restart();
        if (SERVER_SETTINGS.some(changed)) this.sendSettings();
        if (changed("hints")) this.refreshHints();
      }),
    );
  }

  get switched(): string | undefined {
    return this.context.workspaceState.get<string>(SWITCHED);
  }

  covers(document: TextDocument): boolean {
    return this.client?.isRunning() === true && languages.match(selector(), document) > 0;
  }

  /** An editor's document, and its selection if there is one. */
  target(editor: TextEditor | undefined): Target {
    if (!editor || !this.covers(editor.document)) {
      throw new Error("open a prompt first, or add this file's language to tokenloupe.languages.");
    }
    const convert = this.running().code2ProtocolConverter;
    const range = editor.selection.isEmpty ? undefined : convert.asRange(editor.selection);
    return { uri: convert.asUri(editor.document.uri), range };
  }

  async request<Answer>(method: string, params: object = {}, token?: CancellationToken): Promise<Answer> {
    await this.starting;
    return this.running().sendRequest<Answer>(method, params, token ?? new CancellationTokenSource().token);
  }

  /** With no name, returns to the configured tokenizers. The choice outlives a restart. */
  async switchTo(name: string | undefined): Promise<void> {
    const command = { command: "tokenloupe.setTokenizer", arguments: name ? [name] : [] };
    await this.request(ExecuteCommandRequest.method, command);
    await this.context.workspaceState.update(SWITCHED, name);
    this.changes.fire();
  }

  restart(): Promise<void> {
    this.starting = this.starting.then(() => this.start()).catch((error) => void this.offerHelp(error));
    return this.starting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(() => undefined); // it may have died already
  }

  private running(): LanguageClient {
    if (!this.client?.isRunning()) throw new Error("the server is not running. Try Tokenloupe: Restart Server.");
    return this.client;
  }

  private async start(): Promise<void> {
    await this.stop();
    // The library's own error handler restarts a server that crashes.
    this.client = new LanguageClient("tokenloupe", "Tokenloupe", await serverExecutable(this.context, this.log), {
      documentSelector: selector(),
      initializationOptions: () => ({ ...serverSettings(), trusted: workspace.isTrusted }),
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: this.middleware(),
    });
    this.client.onDidChangeState(({ newState }) => {
      this.changes.fire();
      if (newState === State.Running && this.switched) {
        this.switchTo(this.switched).catch((error) => window.showWarningMessage(explain(error)));
      }
    });
    await this.client.start();
  }

  private middleware(): Middleware {
    return {
      workspace: { configuration: ({ items }) => items.map(serverSettings) },
      provideInlayHints: (document, range, token, next) =>
        workspace.getConfiguration("tokenloupe", document).get("hints") ? next(document, range, token) : [],
      handleDiagnostics: (uri, diagnostics, next) => {
        next(uri, diagnostics);
        this.changes.fire(); // the server checks a document again whenever its settings change
      },
      provideHover: async (document, position, token, next) => {
        const hover = await next(document, position, token);
        for (const part of hover?.contents ?? []) {
          // VS Code gives a table's cells no padding.
          if (part instanceof MarkdownString) part.value = part.value.replace(/ \| (?![-:])/g, " | &emsp;");
        }
        const place = encodeURIComponent(JSON.stringify([document.uri.toString(), position]));
        // Only this link is trusted; the part that holds the user's text is not.
        const link = new MarkdownString(`[Show the steps](<command:tokenloupe.showSteps?${place}>)`);
        link.isTrusted = { enabledCommands: ["tokenloupe.showSteps"] };
        hover?.contents.push(link);
        return hover;
      },
      executeCommand: (command, values: unknown[], next) => {
        if (command === "tokenloupe.trace") return commands.executeCommand("tokenloupe.showSteps", ...values);
        if (command === "tokenloupe.setTokenizer") return this.switchTo(values[0] as string | undefined);
        return next(command, values) as unknown;
      },
    };
  }

  private sendSettings(): void {
    void this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
  }

  private refreshHints(): void {
    for (const { document } of window.visibleTextEditors) {
      this.client?.getFeature(InlayHintRequest.method).getProvider(document)?.onDidChangeInlayHints.fire();
    }
  }

  private async offerHelp(error: unknown): Promise<void> {
    const choice = await window.showErrorMessage(explain(error), "Try Again", "Settings", "Log");
    if (choice === "Try Again") await this.restart();
    if (choice === "Settings") await commands.executeCommand("workbench.action.openSettings", "tokenloupe path");
    if (choice === "Log") this.log.show();
  }
}

function selector(): { scheme: string; language?: string }[] {
  const more = workspace.getConfiguration("tokenloupe").get<string[]>("languages") ?? [];
  const inScheme = (scheme: string, names: string[]) => names.map((language) => ({ scheme, language }));
  return [
    { scheme: "untitled" },
    ...inScheme("file", [...PROMPTS, ...TEXT, ...CODE, ...more]),
    ...inScheme("vscode-notebook-cell", ["markdown", ...CODE, ...more]),
    ...inScheme("vscode-userdata", PROMPTS),
  ];
}

function serverSettings(): Record<string, unknown> {
  const settings = workspace.getConfiguration("tokenloupe");
  return Object.fromEntries(SERVER_SETTINGS.map((key) => [key, settings.get(key) ?? null]));
}
