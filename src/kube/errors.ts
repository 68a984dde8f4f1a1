import { type Kind, resourceName } from './kind.js';

/** The body with which the server refuses a request. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; causes?: { reason?: string; message?: string; field?: string }[] };
}

/** What was being attempted, so that an error can suggest a fix. */
export interface Attempt {
  verb: string;
  kind: Kind;
  namespace?: string;
  subresource?: string;
}

/** The server answered, and said no. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  /** The server's word for it, such as `Conflict`; or `KindNotServed` when the whole resource is missing. */
  readonly reason: string;
  readonly details: Status['details'];

  constructor(status: Status, attempt?: Attempt) {
    const kindMissing = status.code === 404 && !status.details?.name && attempt && !attempt.subresource;
    super(kindMissing ? kindMissingMessage(attempt.kind) : withMend(status, attempt));
    this.code = status.code ?? 500;
    this.reason = kindMissing ? 'KindNotServed' : (status.reason ?? 'Unknown');
    this.details = status.details;
  }
}

/** No complete answer came. A write that fails this way may still have been made. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
  readonly timedOut: boolean;

  constructor(message: string, options: { cause?: unknown; timedOut?: boolean } = {}) {
    super(message, options);
    this.timedOut = options.timedOut ?? false;
  }
}

/** A kubeconfig, or the credentials that it names, cannot be used. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

function kindMissingMessage(kind: Kind): string {
  return `The cluster does not serve ${kind.kind} ${kind.version}. Install the CRD ${resourceName(kind)}.`;
}

function withMend({ code, message = `HTTP ${code}` }: Status, attempt?: Attempt): string {
  if (code === 401) return `The API server refused the credentials (${message}). Log in again, or check the context.`;
  // Admission and quotas also answer 403, and no RBAC role fixes those.
  if (code !== 403 || !attempt || !message.includes(' cannot ')) return message;
  const resource = resourceName(attempt.kind) + (attempt.subresource ? `/${attempt.subresource}` : '');
  const role = attempt.namespace ? `a Role in namespace ${attempt.namespace}` : 'a ClusterRole';
  return `${message}. Grant the verb "${attempt.verb}" on ${resource} in ${role}.`;
}

/** Front ends and the server's own router answer in plain text or HTML. */
export function parseStatus(code: number, body: string): Status {
  try {
    const status: Status = JSON.parse(body);
    if (typeof status.message === 'string') return { ...status, code };
  } catch {}
  return { code, message: `HTTP ${code} ${body.trim().slice(0, 200)}`.trim() };
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** The object is missing, or its whole kind is. */
export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.code === 404;
}

export function isKindNotServed(error: unknown): boolean {
  return error instanceof ApiError && error.reason === 'KindNotServed';
}

/** The object changed since it was read, or another field manager owns an applied field. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.code === 409 && error.reason !== 'AlreadyExists';
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof ApiError && error.reason === 'AlreadyExists';
}

export function isForbidden(error: unknown): boolean {
  return error instanceof ApiError && error.code === 403;
}

export function isInvalid(error: unknown): boolean {
  return error instanceof ApiError && error.code === 422;
}
