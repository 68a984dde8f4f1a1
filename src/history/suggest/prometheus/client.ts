// One request to Prometheus's HTTP API.

import { type Dispatcher, EnvHttpProxyAgent, errors, request } from 'undici';
import * as z from 'zod';
import { messageOf } from '../../../kube/index.js';
import { MINUTE } from '../../../scaling/time/index.js';
import type { Endpoint } from './endpoint.js';

const series = z.object({
  metric: z.record(z.string(), z.string()),
  /** A series of native histograms has none. */
  values: z.array(z.tuple([z.number(), z.string()])).default([]),
});

const envelope = z.discriminatedUnion('status', [
  z.object({ status: z.literal('error'), errorType: z.string().optional(), error: z.string().optional() }),
  z.object({
    status: z.literal('success'),
    data: z.object({ resultType: z.literal('matrix'), result: z.array(series).nullable() }),
    warnings: z.array(z.string()).nullish(),
    isPartial: z.boolean().optional(),
  }),
]);

export interface Answer {
  readonly series: readonly z.infer<typeof series>[];
  readonly warnings: readonly string[];
  /** VictoriaMetrics says this in place of a warning. */
  readonly isPartial: boolean;
}

/** Prometheus gives up on a query after two minutes, and its own message is the more useful. */
const TIMEOUT = 2.5 * MINUTE;
/** One series takes under 1 MiB. */
const MAX_ANSWER_MEBIBYTES = 32;
const MAX_REDIRECTS = 5;
/** Some gateways allow only GET, and most refuse a long URL. */
const MAX_GET_LENGTH = 4000;
const MAX_MESSAGE_LENGTH = 500;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

export class PrometheusClient {
  readonly #endpoint: Endpoint;
  readonly #agent: Dispatcher;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    const tls = { ca: endpoint.ca };
    const maxResponseSize = MAX_ANSWER_MEBIBYTES * 2 ** 20;
    // A proxy could not reach a port-forward on this machine, and has no business seeing its credentials.
    const direct = LOOPBACK.test(endpoint.url.hostname) ? { noProxy: '*' } : {};
    this.#agent = new EnvHttpProxyAgent({ connect: tls, requestTls: tls, maxResponseSize, ...direct });
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async queryRange(parameters: Readonly<Record<string, string>>): Promise<Answer> {
    let url = this.#endpoint.url;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { status, location, text } = await this.#send(url, parameters);
      if (location === undefined) return this.#answerOf(status, text);
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      if (next?.origin !== url.origin) {
        const where = next ? this.#redacted(next.origin) : 'an address that is not valid';
        const fix = 'If Prometheus is there, give that address. If it is a login page, give credentials.';
        throw this.#error(`redirects to ${where}, and nothing is sent on to another origin. ${fix}`);
      }
      url = next;
    }
    throw this.#error(`redirects more than ${MAX_REDIRECTS} times. Check the address.`);
  }

  async #send(
    address: URL,
    parameters: Readonly<Record<string, string>>,
  ): Promise<{ status: number; location: string | undefined; text: string }> {
    const form = new URLSearchParams(parameters).toString();
    const isGet = form.length <= MAX_GET_LENGTH;
    const url = new URL(address);
    if (isGet) for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    const type = isGet ? {} : { 'content-type': 'application/x-www-form-urlencoded' };
    try {
      const { statusCode, headers, body } = await request(url, {
        method: isGet ? 'GET' : 'POST',
        headers: { accept: 'application/json', ...type, ...this.#endpoint.headers },
        body: isGet ? null : form,
        dispatcher: this.#agent,
        signal: AbortSignal.timeout(TIMEOUT),
      });
      const isRedirect = statusCode >= 300 && statusCode < 400 && headers.location !== undefined;
      return {
        status: statusCode,
        location: isRedirect ? String(headers.location) : undefined,
        text: await body.text(),
      };
    } catch (error) {
      if (error instanceof errors.ResponseExceededMaxSizeError) {
        throw this.#error(
          `answers with more than ${MAX_ANSWER_MEBIBYTES} MiB. Put the query in sum(…), for one series.`,
        );
      }
      const code = (error as NodeJS.ErrnoException).code ?? '';
      const fix = /CERT|SIGNATURE/.test(code) ? 'Name its CA with --ca-file.' : 'Check the address, and that it runs.';
      throw this.#error(`gave no answer (${this.#redacted(messageOf(error) || code)}). ${fix}`);
    }
  }

  #answerOf(status: number, text: string): Answer {
    if (status === 401 || status === 403) {
      const fix = 'Give or check --bearer-token-file, --username with --password-file, or --header for a tenant.';
      throw this.#error(`refuses access (HTTP ${status}). ${fix}`);
    }
    // The page of a proxy is never shown. It may echo the request, with its credentials.
    const answer = envelope.safeParse(jsonIn(text)).data;
    if (!answer)
      throw this.#error(`answers with HTTP ${status}, and not as Prometheus does. Check the address and its path.`);
    if (answer.status === 'error') {
      const { errorType = `HTTP ${status}`, error = 'no reason' } = answer;
      throw this.#error(`did not run the query: ${this.#redacted(`${errorType}: ${error}`)}`);
    }
    return {
      series: answer.data.result ?? [],
      warnings: answer.warnings?.map((warning) => this.#redacted(warning)) ?? [],
      isPartial: answer.isPartial ?? false,
    };
  }

  /** The server's words, with no credential and nothing that could steer a terminal. */
  #redacted(text: string): string {
    const longestFirst = this.#endpoint.secrets.toSorted((a, b) => b.length - a.length);
    const hidden = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
    return hidden.replace(/\p{Cc}/gu, ' ').slice(0, MAX_MESSAGE_LENGTH);
  }

  #error(what: string): Error {
    return new Error(`${this.#endpoint.url.origin} ${what}`);
  }
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
