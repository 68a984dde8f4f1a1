// The oracle for originals. It follows every write that reaches the server, and imports nothing of the product.
import { isSwitch, keyOf, sizeOf, type Writer } from './server.js';

export function labelled(object: any, label: 'original' | 'held'): number[] | undefined {
  const text = object.metadata.labels[`tidewheel.dev/${label}`];
  if (text === 'unset') return [];
  return isSwitch(object) ? text && [text === 'true' ? 0 : 1] : text?.split('-').map(Number);
}

interface Account {
  /** The object's own sizes. There are several only while the rules allow either, until the operator shows which. */
  own: number[][];
  /**
   * For each field, a size declared since the operator last had its turn. A later outside write replaces it,
   * and no reader could then know of it.
   */
  declared: ({ value: number; certain: boolean } | undefined)[];
  /** The size as the operator last left it. */
  left?: number[];
  /** Every size that has been written through `/scale`. */
  scaledTo: Set<number>;
}

export class Ledger {
  readonly #accounts = new Map<string, Account>();

  opened(object: any): void {
    this.#accounts.set(object.metadata.uid, { own: [sizeOf(object)], declared: [], scaledTo: new Set() });
  }

  /** Every size that would be right to give back. */
  own(object: any): number[][] {
    const { own, declared } = this.#account(object);
    return declared.reduce((sizes, entry, field) => {
      if (!entry) return sizes;
      // A declared bound pushes the other one out of its way.
      const pushed = (other: number, index: number) => (index > field ? Math.max : Math.min)(other, entry.value);
      const changed = sizes.map((size) =>
        (size.length > 0 ? size : [0]).map((old, index) => (index === field ? entry.value : pushed(old, index))),
      );
      return entry.certain ? changed : sizes.concat(changed);
    }, own);
  }

  outsiderWrote(before: any, after: any, { through }: Writer, beneathHeldAutoscaler: boolean): void {
    const account = this.#account(after);
    const [was, size, held] = [sizeOf(before), sizeOf(after), labelled(after, 'held')];
    if (through === 'scale') this.scaled(after);
    if (!labelled(after, 'original')) {
      account.own = [size];
      if (beneathHeldAutoscaler) this.zeroMayBeInside(after);
      return;
    }
    const { 'tidewheel.dev/cap': cap, 'tidewheel.dev/old-manifest': oldManifest } = after.metadata.labels;
    size.forEach((value, field) => {
      if (value === was[field] && through !== 'apply') return;
      // Between two of the operator's writes there are two held sizes.
      const unlike = [held?.[field], account.left?.[field]].filter((each) => each !== value).length;
      // Beneath a max alone, a lower size or a wake from zero is its owner's, by whichever way it comes.
      const beneathMax = cap !== undefined && (value < Number(cap) || labelled(after, 'original')![0] === 0);
      // Of the held size itself only an apply leaves a trace, and only if no older manifest has stated it.
      const counts = unlike === 0 ? through === 'apply' : through !== 'scale' || beneathMax;
      const certain = unlike === 2 || (unlike === 0 && !oldManifest);
      // Labels of format version 1 told of a max alone only by a held zero beneath a held HPA.
      const perhaps = beneathHeldAutoscaler && `${labelled(after, 'original')} ${held}` === '0 0';
      account.declared[field] = counts || perhaps ? { value, certain: certain && counts } : undefined;
    });
  }

  /** A zero beneath a floor is the original, unless the operator sees it as a /scale write inside the window. */
  zeroMayBeInside(workload: any): void {
    if (sizeOf(workload)[0] === 0 && !labelled(workload, 'original')) this.#account(workload).own.push([1]);
  }

  /** A wake from a held original of zero is its owner's, if the operator sees it beneath an HPA that is still held. */
  wakeMayBeInside(workload: any): void {
    const heldAtOwnZero = `${labelled(workload, 'original')} ${labelled(workload, 'held')}` === '0 0';
    if (heldAtOwnZero) this.#account(workload).own.push(sizeOf(workload));
  }

  scaled(workload: any): void {
    this.#account(workload).scaledTo.add(sizeOf(workload)[0]);
  }

  wasScaledTo(workload: any, size: number): boolean {
    return this.#account(workload).scaledTo.has(size);
  }

  /** Checks the original that the object tells, which is its only own size from then on. */
  audit(object: any, { own = this.own(object), anyRunningSize = false, idleAtZero = false } = {}): void {
    const kept = expectOriginal(object, { own, anyRunningSize, idleAtZero });
    Object.assign(this.#account(object), { own: [kept], declared: [] });
  }

  operatorWrote(object: any, options: { own?: number[][] }): void {
    this.audit(object, options);
    const account = this.#account(object);
    account.left = sizeOf(object);
    // A cron run that wakes a custom kind stores the size first, and that size may count before the label follows.
    const woken = `${labelled(object, 'original')} ${labelled(object, 'held')}` === '0 0' && account.left[0] > 0;
    if (woken) account.own.push(account.left);
  }

  #account(object: any): Account {
    return this.#accounts.get(object.metadata.uid)!;
  }
}

/** Throws unless the object still tells its original: in the label, or else as its size. Returns that original. */
export function expectOriginal(object: any, { own, anyRunningSize, idleAtZero }: any): number[] {
  const label = labelled(object, 'original');
  const kept = label ?? sizeOf(object);
  const matches = (size: number[]) =>
    `${size}` === `${kept}` || (anyRunningSize && !label && kept[0] > 0 && (size[0] > 0 || idleAtZero));
  if (own.some(matches)) return kept;
  throw new Error(`original lost: ${keyOf(object)} keeps ${kept}, but its own size is ${own.join(' or ')}`);
}

/** One version of an object, with the own sizes that it had then. */
export interface Version {
  object: any;
  own: number[][];
}

export interface OwnSizes {
  workload: number[][];
  autoscaler?: number[][];
}

/** The own sizes of a workload and its HPA after a cron run, by the published table. */
export function ownAfterCronRun(size: number, workload: Version, autoscaler: Version | undefined): OwnSizes {
  if (!autoscaler) return { workload: [[size]] };
  if (size === 0) return { workload: [[0]], autoscaler: autoscaler.own };
  const replicas = workload.own.map(([size = 1]) => size);
  const bounds = autoscaler.own.flatMap(([min, max]) =>
    // Beneath a window the replicas are the window's doing, and the HPA's own min stands for them.
    (labelled(autoscaler.object, 'original') ? [min] : replicas).map((current) => [
      size < min || size > current ? size : min,
      Math.max(max, size),
    ]),
  );
  return { workload: replicas.map((current) => [Math.max(current, size)]), autoscaler: bounds };
}
