import { isNotFound } from '../../kube/index.js';
import type { Controller, Manager, ReconcileContext } from '../../runtime/index.js';
import { writeCost } from '../pod-writes.js';
import type { Member } from './rank.js';

/** This delay lets a ReplicaSet replace a pod first, and turns a burst of changes into one reconcile. */
const SOON_MS = 2000;

/** The `deletion-cost` controller. Its key is the UID of a pod owner, such as a ReplicaSet, whose pods it annotates. */
export class CostWriter {
  readonly #controller: Controller;
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(manager: Manager, staleCosts: (controller: string) => Member[]) {
    const reconcile = async (controller: string, { client }: ReconcileContext): Promise<void> => {
      const failures: unknown[] = [];
      for (const { pod, cost } of staleCosts(controller)) {
        await writeCost(client, pod, cost).catch((error: unknown) => isNotFound(error) || failures.push(error));
      }
      if (failures.length > 0) throw failures[0];
    };
    this.#controller = manager.addController({ name: 'deletion-cost', reconcile, workers: 16 });
  }

  review(controller: string, when: 'now' | 'soon'): void {
    if (when === 'now') this.#controller.enqueue(controller);
    else if (!this.#timers.has(controller)) {
      const due = (): void => {
        this.#timers.delete(controller);
        this.#controller.enqueue(controller);
      };
      this.#timers.set(controller, setTimeout(due, SOON_MS).unref());
    }
  }
}
