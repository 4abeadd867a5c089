// Finds a server that runs: the one in the settings, else the bundled one, else one on the path.
import { execFile } from "node:child_process";
import { mkdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join, relative, resolve, sep } from "node:path";
import { promisify } from "node:util";
import { type ExtensionContext, type OutputChannel, workspace } from "vscode";
import type { Executable } from "vscode-languageclient/node";

const PROGRAM = process.platform === "win32" ? "tokenloupe.exe" : "tokenloupe";
const WORKSPACE_FOLDER = "${workspaceFolder}";
// A virus scanner may read every file of a new program before it lets it start.
const TIMEOUT_MILLISECONDS = 120_000;

/** Returns how to start the server, or throws an error that says what to do. */
export async function serverExecutable(context: ExtensionContext, log: OutputChannel): Promise<Executable> {
  // Nothing runs in the workspace's folder, where a file could stand in for a program or a module.
  const cwd = context.globalStorageUri.fsPath;
  await mkdir(cwd, { recursive: true });
  const command = await findServer(context, cwd, log);
  log.appendLine(`Starting ${command}`);
  return { command, args: ["server"], options: { cwd } };
}

async function findServer(context: ExtensionContext, cwd: string, log: OutputChannel): Promise<string> {
  const configured = configuredServer(log);
  if (configured) {
    if (await runs(configured, cwd, log)) return configured;
    throw new Error(`${configured} is missing or does not run. Correct the setting tokenloupe.serverPath, or clear it.`);
  }

  const bundled = context.asAbsolutePath(join("bundled", PROGRAM));
  if (await runs(bundled, cwd, log)) return bundled;
  for (const installed of await serversOnPath()) {
    if (await runs(installed, cwd, log)) return installed;
  }
  throw new Error(
    "the server that comes with the extension does not run on this system. In a copy of Tokenloupe's source, " +
      "run `pip install .`, then put tokenloupe on your PATH or set tokenloupe.serverPath.",
  );
}

/** Returns the program that `serverPath` names, if it names one that may be used in this window. */
function configuredServer(log: OutputChannel): string | undefined {
  const setting = workspace.getConfiguration("tokenloupe").get<string | null>("serverPath");
  if (!setting) return undefined;

  const path = setting.replace(/^~(?=[\\/])/, () => homedir());
  const isBareName = basename(path) === path;
  const needsFolder = path.includes(WORKSPACE_FOLDER) || !(isAbsolute(path) || isBareName);
  if (!needsFolder) return path;

  // The user's own setting holds in every window, so it must not start a program from a stranger's folder.
  const folder = workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!folder || !workspace.isTrusted) {
    log.appendLine(`tokenloupe.serverPath is ignored, because ${setting} needs a trusted folder.`);
    return undefined;
  }
  const expanded = path.replaceAll(WORKSPACE_FOLDER, () => folder);
  return resolve(folder, expanded);
}

/** Returns each `tokenloupe` on the path, except those in the workspace's folders. */
async function serversOnPath(): Promise<string[]> {
  const pathFolders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const programs = await realPaths(pathFolders.map((folder) => join(folder, PROGRAM)));
  const workspaceFolders = await realPaths((workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath));
  return programs.filter((program) => !workspaceFolders.some((folder) => isInside(folder, program)));
}

/** Returns the paths that exist, with their symbolic links followed. */
async function realPaths(paths: string[]): Promise<string[]> {
  const results = await Promise.allSettled(paths.map((path) => realpath(path)));
  return results.filter((result) => result.status === "fulfilled").map((result) => result.value);
}

function isInside(folder: string, file: string): boolean {
  const route = relative(folder, file);
  return !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** Returns whether the program starts and ends well. If it does not, the log says why. */
async function runs(program: string, cwd: string, log: OutputChannel): Promise<boolean> {
  try {
    const running = promisify(execFile)(program, ["--version"], { cwd, timeout: TIMEOUT_MILLISECONDS, windowsHide: true });
    running.child.stdin?.end();
    await running;
    return true;
  } catch (error) {
    log.appendLine(`${program} does not run: ${String(error)}`);
    return false;
  }
}
