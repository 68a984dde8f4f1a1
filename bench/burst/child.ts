import { type ChildProcess, fork, type Serializable } from 'node:child_process';
import { once } from 'node:events';

/** Another file of this folder, run as a process that answers messages. It exits when this process does. */
export class Child {
  readonly #process: ChildProcess;
  #stopped = false;

  constructor(file: string, args: readonly string[] = []) {
    this.#process = fork(new URL(file, import.meta.url), args);
    this.#process.once('exit', () => {
      if (!this.#stopped) throw new Error(`${file} ended early. Its output is above.`);
    });
  }

  get pid(): number {
    return this.#process.pid ?? Number.NaN;
  }

  async ask<Answer>(message: Serializable): Promise<Answer> {
    this.#process.send(message);
    return (await once(this.#process, 'message'))[0];
  }

  stop(): void {
    this.#stopped = true;
    this.#process.kill();
  }
}
