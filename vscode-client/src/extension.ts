// The client starts the server and draws what it is told. It analyses nothing.
import { ConfigurationTarget, type ExtensionContext, commands, env, window, workspace } from "vscode";
import { Colours } from "./colours";
import { Connection, explain } from "./connection";
import { Explorer } from "./explorer";
import { pickTokenizer } from "./picker";
import { StatusBar } from "./status";

let connection: Connection | undefined;

export function activate(context: ExtensionContext): void {
  const server = (connection = new Connection(context));
  const explorer = new Explorer(server);
  const colours = new Colours(server);
  const actions = {
    pickTokenizer: () => pickTokenizer(server),
    toggleHints,
    toggleColours: () => colours.toggle(),
    openExplorer: () => explorer.show("tokens"),
    showSteps: explorer.showSteps.bind(explorer),
    copyStatistics: () => copyStatistics(server),
    restart: () => server.restart(),
  };
  for (const [name, action] of Object.entries<(...values: never[]) => Promise<void> | void>(actions)) {
    const reporting = async (...values: never[]) => {
      try {
        await action(...values);
      } catch (error) {
        void window.showErrorMessage(explain(error));
      }
    };
    context.subscriptions.push(commands.registerCommand(`tokenloupe.${name}`, reporting));
  }
  context.subscriptions.push(explorer, colours, new StatusBar(server));
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await connection?.stop();
}

async function toggleHints(): Promise<void> {
  const settings = workspace.getConfiguration("tokenloupe", window.activeTextEditor?.document);
  // Change it where it is set, or the old value would go on winning.
  const set = settings.inspect("hints");
  const inLanguage = (set?.workspaceLanguageValue ?? set?.globalLanguageValue) !== undefined;
  const inWorkspace = (inLanguage ? set?.workspaceLanguageValue : set?.workspaceValue) !== undefined;
  const target = inWorkspace ? ConfigurationTarget.Workspace : ConfigurationTarget.Global;
  await settings.update("hints", !settings.get("hints"), target, inLanguage);
}

async function copyStatistics(server: Connection): Promise<void> {
  const text = await server.request<string>("tokenloupe/statistics", server.target(window.activeTextEditor));
  await env.clipboard.writeText(text);
  window.setStatusBarMessage("Token statistics copied", 3000);
}
