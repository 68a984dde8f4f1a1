// Where Prometheus is, and what is sent to be let in. No message here quotes a value, since it may be a credential.

import { readInput } from '../../../inspect/index.js';

interface EndpointOptions {
  readonly url: string;
  readonly bearerTokenFile?: string | undefined;
  readonly username?: string | undefined;
  readonly passwordFile?: string | undefined;
  readonly caFile?: string | undefined;
  /** Each is `Name: value`, or `@PATH` for a file with one of those a line. */
  readonly headers?: readonly string[] | undefined;
}

export interface Endpoint {
  /** Of `query_range`. Its user and password are gone, but its query may hold a key, so show only its origin. */
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly ca: string | undefined;
  /** To be taken out of whatever the server says. */
  readonly secrets: readonly string[];
}

const HEADER = /^([\w!#$%&'*+.^`|~-]+):(.*)$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
/** A shorter value, such as the tenant `1`, also occurs by chance in the server's words, and hiding it garbles them. */
const MIN_SECRET_LENGTH = 6;
const CREDENTIAL_NAME = /auth|cookie|key|pass|secret|sig|token/i;

export async function endpointOf(options: EndpointOptions, env: NodeJS.ProcessEnv): Promise<Endpoint> {
  const url = URL.canParse(options.url) ? new URL(options.url) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Error('--prometheus: This is not an HTTP address. Write one such as http://localhost:9090.');
  }
  const headers = await headersOf(options.headers ?? []);
  const token = await secretIn('--bearer-token-file', options.bearerTokenFile, env.PROMETHEUS_BEARER_TOKEN);
  const username = options.username ?? (decoded(url.username) || undefined);
  const password = await secretIn(
    '--password-file',
    options.passwordFile,
    decoded(url.password) || env.PROMETHEUS_PASSWORD,
  );
  if (options.passwordFile !== undefined && username === undefined)
    throw new Error('--password-file needs --username.');
  if ([token, username, headers.authorization].filter((each) => each !== undefined).length > 1) {
    throw new Error(
      'Give only one of a bearer token (also PROMETHEUS_BEARER_TOKEN), a user and an Authorization header.',
    );
  }
  if (token !== undefined) {
    if (!HEADER_VALUE.test(token)) throw new Error('The bearer token is not one line of plain text. Check its file.');
    headers.authorization = `Bearer ${token}`;
  }
  if (username !== undefined) {
    headers.authorization = `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}`;
  }

  const sent = [...Object.entries(headers), ...url.searchParams]
    .filter(([name, value]) => value.length >= MIN_SECRET_LENGTH || CREDENTIAL_NAME.test(name))
    .map(([, value]) => value);
  url.username = '';
  url.password = '';
  url.pathname = `${url.pathname.replace(/(?:\/api\/v1(?:\/query(?:_range)?)?)?\/?$/, '')}/api/v1/query_range`;
  const secrets = [password, headers.authorization?.split(' ').at(-1), ...sent].filter((each): each is string =>
    Boolean(each),
  );
  return { url, headers, ca: await caIn(options.caFile), secrets };
}

/** A `%` that begins no escape stands for itself. */
function decoded(text: string): string {
  return new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get('text') ?? '';
}

async function secretIn(
  flag: string,
  path: string | undefined,
  otherwise: string | undefined,
): Promise<string | undefined> {
  if (path === undefined) return otherwise?.trim() || undefined;
  // The path is not shown, because someone may give the credential itself in its place.
  const secret = (await readInput(path).catch(() => undefined))?.text.trim();
  if (!secret) throw new Error(`${flag}: The file is empty or cannot be read. Name a file that has the credential.`);
  return secret;
}

async function headersOf(given: readonly string[]): Promise<Record<string, string>> {
  const headers: Record<string, string> = {};
  for (const each of given) {
    const lines = each.startsWith('@') ? (await readInput(each.slice(1))).text.split('\n') : [each];
    for (const line of lines.map((text) => text.trim()).filter(Boolean)) {
      const [, name, value = ''] = HEADER.exec(line) ?? [];
      if (!name || !HEADER_VALUE.test(value)) throw new Error('--header: Write each as "Name: value", in plain text.');
      headers[name.toLowerCase()] = value.trim();
    }
  }
  return headers;
}

async function caIn(path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const { name, text } = await readInput(path);
  if (!text.includes('-----BEGIN CERTIFICATE-----')) throw new Error(`${name} has no certificate. Name a PEM file.`);
  return text;
}
