import { type CancellationToken, CancellationTokenSource, type Disposable, type Event } from "vscode";

/** Runs a job soon after any of the events, one run at a time. If the job fails, what it drew last stays. */
export class Refresher implements Disposable {
  private readonly listeners: Disposable[];
  private timer?: NodeJS.Timeout;
  private running?: { subject: unknown; cancellation: CancellationTokenSource };
  private isWanted = false;

  /** A run is cancelled when `subject` changes, so that a long count of one file does not hold up the next. */
  constructor(
    private readonly job: (token: CancellationToken) => Promise<void> | void,
    private readonly delayMilliseconds: number,
    events: Event<unknown>[],
    private readonly subject: () => unknown = () => undefined,
  ) {
    this.listeners = events.map((event) => event(() => this.request()));
  }

  request(): void {
    if (this.running && this.running.subject !== this.subject()) this.running.cancellation.cancel();
    this.isWanted = true;
    this.timer ??= setTimeout(() => void this.run(), this.delayMilliseconds);
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const listener of this.listeners) listener.dispose();
  }

  private async run(): Promise<void> {
    this.isWanted = false;
    this.running = { subject: this.subject(), cancellation: new CancellationTokenSource() };
    try {
      await this.job(this.running.cancellation.token);
    } catch {
      // The text changed under the request, or the server is restarting. Either way, another event follows.
    }
    this.running = undefined;
    this.timer = undefined;
    if (this.isWanted) this.request();
  }
}
