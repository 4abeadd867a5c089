// Finds the server, or installs it: the bundled wheel and pinned libraries, in a private environment.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { type ExtensionContext, type OutputChannel, ProgressLocation, window, workspace } from "vscode";
import type { Executable } from "vscode-languageclient/node";

const READY = "ready";
// Newest first, because Claude estimates need 3.12.
const PYTHONS = ["python3.14", "python3.13", "python3.12", "python3", "python", "py", "python3.11"];
const IS_NEW_ENOUGH = "import sys; assert sys.version_info >= (3, 11)";

export async function serverExecutable(context: ExtensionContext, log: OutputChannel): Promise<Executable> {
  // Nothing runs in the workspace's folder, where a file could stand in for a program or a module.
  const cwd = context.globalStorageUri.fsPath;
  await mkdir(cwd, { recursive: true });
  const chosen = workspace.getConfiguration("tokenloupe").get<string | null>("serverPath");
  if (chosen) return { command: chosen, args: ["server"], options: { cwd } };

  const bundled = context.asAbsolutePath("bundled");
  const wheel = join(bundled, (await readdir(bundled)).find((name) => name.endsWith(".whl")) ?? "");
  const requirements = context.asAbsolutePath("requirements.txt");
  const hash = createHash("sha256").update(await readFile(wheel)).update(await readFile(requirements));
  const prefix = `server-${hash.digest("hex").slice(0, 12)}-`;
  const folders = (await readdir(cwd)).map((name) => join(cwd, name));
  const isCurrent = (folder: string) => folder.startsWith(join(cwd, prefix));
  let folder = folders.find((each) => isCurrent(each) && existsSync(join(each, READY)) && existsSync(pythonIn(each)));
  if (!folder) {
    // Each attempt has a folder of its own, so two windows that start together cannot spoil each other's.
    folder = await mkdtemp(join(cwd, prefix));
    await new Installer(cwd, log).install(folder, ["-r", requirements, wheel]);
    await Promise.allSettled(folders.filter((each) => !isCurrent(each)).map((each) => rm(each, { recursive: true })));
  }
  return { command: pythonIn(folder), args: ["-I", "-m", "tokenloupe_server", "server"], options: { cwd } };
}

function pythonIn(folder: string): string {
  return process.platform === "win32" ? join(folder, "Scripts", "python.exe") : join(folder, "bin", "python");
}

class Installer {
  constructor(
    private readonly cwd: string,
    private readonly log: OutputChannel,
  ) {}

  async install(folder: string, packages: string[]): Promise<void> {
    const options = { location: ProgressLocation.Notification, title: "Setting up Tokenloupe" };
    try {
      await window.withProgress(options, async (progress) => {
        progress.report({ message: "looking for Python" });
        const [python, hasUv] = await Promise.all([this.findPython(), this.works("uv", ["--version"])]);
        progress.report({ message: "installing its libraries, once" });
        if (hasUv) {
          await this.run("uv", ["venv", "--python", python ?? ">=3.11", folder]);
          await this.run("uv", ["pip", "install", "--compile-bytecode", "--python", pythonIn(folder), ...packages]);
        } else if (python) {
          await this.run(python, ["-m", "venv", folder]);
          await this.run(pythonIn(folder), ["-m", "pip", "install", "--no-input", ...packages]);
        } else {
          throw new Error(
            "it needs Python 3.11 or newer. Install Python from python.org, or install uv, or set tokenloupe.pythonPath.",
          );
        }
      });
      await writeFile(join(folder, READY), "");
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
  }

  private async findPython(): Promise<string | undefined> {
    const chosen = workspace.getConfiguration("tokenloupe").get<string | null>("pythonPath");
    for (const python of chosen ? [chosen] : PYTHONS) {
      if (await this.works(python, ["-c", IS_NEW_ENOUGH])) return python;
    }
    if (chosen) throw new Error(`${chosen} is not Python 3.11 or newer. Correct tokenloupe.pythonPath, or clear it.`);
    return undefined;
  }

  private async works(command: string, values: string[]): Promise<boolean> {
    const running = promisify(execFile)(command, values, { cwd: this.cwd, timeout: 20_000 });
    return running.then(() => true).catch(() => false);
  }

  private async run(command: string, values: string[]): Promise<void> {
    this.log.appendLine([command, ...values].join(" "));
    try {
      await promisify(execFile)(command, values, { cwd: this.cwd, maxBuffer: 2 ** 26 });
    } catch (error) {
      this.log.appendLine(String(error));
      throw new Error(
        "its server could not be installed. That needs the network once, and Python's venv module; the log has details.",
        { cause: error },
      );
    }
  }
}
