import type { Client } from '../../kube/index.js';
import { type FreshObject, isSizeKept, type ServedKind, type TargetClient } from '../drivers/index.js';
import { HOUR, type Instant } from '../time/index.js';

/** Finds out whether an admission policy keeps an object's held size against other writers. */
export interface SizePolicy {
  /** Whether the server has MutatingAdmissionPolicies at all. */
  isOffered(): Promise<boolean>;
  protects(kind: ServedKind, object: FreshObject): Promise<boolean>;
}

export function sizePolicyOf(client: TargetClient & Pick<Client, 'discovery'>, now: () => Instant): SizePolicy {
  // The answer changes only when the cluster is upgraded.
  let offered: { readonly answer: Promise<boolean>; readonly until: Instant } | undefined;
  const ask = async (): Promise<boolean> => {
    try {
      const served = await client.discovery.group('admissionregistration.k8s.io');
      return served.some(({ kind }) => kind === 'MutatingAdmissionPolicy');
    } catch (error) {
      offered = undefined;
      throw error;
    }
  };
  return {
    isOffered(): Promise<boolean> {
      if (!offered || now() >= offered.until) offered = { answer: ask(), until: now() + HOUR };
      return offered.answer;
    },
    protects: (kind, { observed }) => isSizeKept(client, kind, observed),
  };
}
