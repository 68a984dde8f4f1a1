export interface Ticket {
  priority: number;
  /** The key's last reconcile failed. */
  retrying: boolean;
  group: string;
  /** By `performance.now()`. */
  addedAt: number;
}

/** The keys of one group, in the order in which they came. */
interface Line {
  keys: Set<string>;
  /** Kept between calls: a fresh iterator would walk past every deleted entry to find the first. */
  cursor: Iterator<string, undefined>;
}

/** The keys of one priority that are, or are not, retries. The group whose turn it is comes first in `lines`. */
interface Rank extends Pick<Ticket, 'priority' | 'retrying'> {
  lines: Map<string, Line>;
}

/** A set of keys that leave by highest priority. Within a priority, retries go last and groups take turns. */
export class ReadyKeys {
  readonly #tickets = new Map<string, Ticket>();
  /** In the order in which they are served. Neither a rank nor a line is ever empty. */
  #ranks: Rank[] = [];

  get size(): number {
    return this.#tickets.size;
  }

  /** A key that is here already can only move up. Returns whether the key is new. */
  add(key: string, ticket: Ticket): boolean {
    const earlier = this.#tickets.get(key);
    if (earlier && earlier.priority >= ticket.priority) return false;
    if (earlier) this.#remove(key, earlier);
    this.#tickets.set(key, earlier ? { ...ticket, addedAt: earlier.addedAt } : ticket);
    const { lines } = this.#rankOf(ticket);
    const line = lines.get(ticket.group);
    if (line) {
      line.keys.add(key);
    } else {
      const keys = new Set([key]);
      lines.set(ticket.group, { keys, cursor: keys.values() });
    }
    return !earlier;
  }

  /** Takes the next key, passing over the groups that may not start one now. */
  shift(mayStart: (group: string) => boolean): [string, Ticket] | undefined {
    for (const { lines } of this.#ranks) {
      for (const [group, line] of lines) {
        const key = mayStart(group) ? line.cursor.next().value : undefined;
        const ticket = key === undefined ? undefined : this.#tickets.get(key);
        if (key === undefined || !ticket) continue;
        this.#remove(key, ticket);
        if (lines.size > 1 && lines.delete(group)) lines.set(group, line);
        return [key, ticket];
      }
    }
    return undefined;
  }

  clear(): void {
    this.#tickets.clear();
    this.#ranks = [];
  }

  #rankOf({ priority, retrying }: Ticket): Rank {
    const known = this.#ranks.find((rank) => rank.priority === priority && rank.retrying === retrying);
    if (known) return known;
    const rank = { priority, retrying, lines: new Map<string, Line>() };
    this.#ranks = [...this.#ranks, rank].sort((a, b) =>
      a.priority === b.priority ? Number(a.retrying) - Number(b.retrying) : b.priority - a.priority,
    );
    return rank;
  }

  #remove(key: string, ticket: Ticket): void {
    this.#tickets.delete(key);
    const rank = this.#rankOf(ticket);
    const keys = rank.lines.get(ticket.group)?.keys;
    if (keys?.delete(key) && keys.size === 0) rank.lines.delete(ticket.group);
    if (rank.lines.size === 0) this.#ranks = this.#ranks.filter((other) => other !== rank);
  }
}
