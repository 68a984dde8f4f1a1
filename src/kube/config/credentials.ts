import { createPrivateKey, X509Certificate } from 'node:crypto';
import { ConfigError } from '../errors.js';
import type { Config } from './config.js';
import { basicAuthorization, type Credential } from './credential.js';
import { readConfigFile } from './files.js';

const FILE_LIFETIME_MS = 60_000;

/** However many requests need a new credential at once, it is fetched once. */
export class Credentials {
  readonly #config: Config;
  /** What the files last held. It stays in use while a file is missing or half written, as during a rotation. */
  #token: string | undefined;
  #pair: Pick<Credential, 'certificate' | 'key'>;
  #current: Credential | undefined;
  #fetching: Promise<Credential> | undefined;

  constructor(config: Config) {
    this.#config = config;
    this.#token = config.token?.trim();
    this.#pair = { certificate: config.clientCertificate, key: config.clientKey };
  }

  get(): Credential | Promise<Credential> {
    if (this.#current && Date.now() < this.#current.expiresAt) return this.#current;
    this.#fetching ??= this.#fetch()
      .then((credential) => {
        this.#current = credential;
        return credential;
      })
      .finally(() => {
        this.#fetching = undefined;
      });
    return this.#fetching;
  }

  /**
   * Forgets a credential that the server refused, unless it was replaced already. Returns whether a retry might use
   * another.
   */
  reject(refused: Credential): boolean {
    if (this.#current === refused) this.#current = undefined;
    const { tokenFile, clientCertificateFile, exec, oidc } = this.#config;
    return Boolean(tokenFile || clientCertificateFile || exec || oidc);
  }

  /** The order of precedence is client-go's. */
  async #fetch(): Promise<Credential> {
    const { tokenFile, clientCertificateFile, clientKeyFile, username, password = '', exec, oidc } = this.#config;
    if (tokenFile) this.#readToken(tokenFile);
    if (clientCertificateFile && clientKeyFile) this.#readPair(clientCertificateFile, clientKeyFile);
    const expiresAt = tokenFile || clientCertificateFile ? Date.now() + FILE_LIFETIME_MS : Number.POSITIVE_INFINITY;
    const stored = { ...this.#pair, expiresAt };

    if (this.#token) return { ...stored, authorization: `Bearer ${this.#token}` };
    if (username) return { ...stored, authorization: basicAuthorization(username, password) };
    if (oidc) return { ...stored, ...(await (await import('./oidc.js')).oidcCredential(oidc)) };
    if (!exec || stored.certificate) return stored;
    return (await import('./exec-plugin.js')).runExecPlugin(exec, this.#config);
  }

  #readToken(path: string): void {
    try {
      const token = readConfigFile(path, 'token file').trim();
      if (!token) throw new ConfigError(`The token file at ${path} is empty. Write a token to it.`);
      this.#token = token;
    } catch (error) {
      if (!this.#token) throw error;
    }
  }

  #readPair(certificatePath: string, keyPath: string): void {
    try {
      const certificate = readConfigFile(certificatePath, 'client-certificate');
      const key = readConfigFile(keyPath, 'client-key');
      if (!new X509Certificate(certificate).checkPrivateKey(createPrivateKey(key))) {
        throw new ConfigError(`The key at ${keyPath} does not belong to the certificate at ${certificatePath}.`);
      }
      this.#pair = { certificate, key };
    } catch (error) {
      if (!this.#pair.certificate) throw error;
    }
  }
}
