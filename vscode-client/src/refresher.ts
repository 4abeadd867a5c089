import { type CancellationToken, CancellationTokenSource, type Disposable, type Event, window } from "vscode";

/** Runs a job soon after any of the events, one run at a time. Its failure leaves the last drawing in place. */
export class Refresher implements Disposable {
  private readonly listeners: Disposable[];
  private timer?: NodeJS.Timeout;
  private running?: CancellationTokenSource;
  private isWanted = false;

  constructor(
    private readonly job: (token: CancellationToken) => Promise<void> | void,
    private readonly delay: number,
    events: Event<unknown>[],
  ) {
    this.listeners = events.map((event) => event(() => this.request()));
    // A long count of the last file must not hold up the next.
    this.listeners.push(window.onDidChangeActiveTextEditor(() => this.running?.cancel()));
  }

  request(): void {
    this.isWanted = true;
    this.timer ??= setTimeout(() => void this.run(), this.delay);
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const listener of this.listeners) listener.dispose();
  }

  private async run(): Promise<void> {
    this.isWanted = false;
    this.running = new CancellationTokenSource();
    try {
      await this.job(this.running.token);
    } catch {
      // The text changed under the request, or the server is restarting. Either way, another event follows.
    }
    this.timer = undefined;
    if (this.isWanted) this.request();
  }
}
