import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface WatchEvent<T> {
  type: string;
  object: T;
}

export interface Credentials {
  server: string;
  /** The certificate authority, in PEM. */
  ca: string;
  token: string;
}

interface Sending {
  body?: object | undefined;
  type?: string;
  signal?: AbortSignal;
}

/** A minimal client for the lab's own needs, where starting kubectl each time would be too slow. */
export class KubeApi {
  readonly credentials: Credentials;

  constructor(credentials: Credentials) {
    this.credentials = credentials;
  }

  get<T>(path: string): Promise<T> {
    return this.#call('GET', path);
  }

  create<T>(path: string, body: object): Promise<T> {
    return this.#call('POST', path, body);
  }

  /** A JSON merge patch. */
  patch<T>(path: string, body: object, fieldManager = 'lab'): Promise<T> {
    return this.#call('PATCH', `${path}?fieldManager=${fieldManager}`, body, 'merge-patch+json');
  }

  /** A strategic merge patch, as `kubectl edit` sends. */
  edit<T>(path: string, body: object): Promise<T> {
    return this.#call('PATCH', `${path}?fieldManager=kubectl-edit`, body, 'strategic-merge-patch+json');
  }

  delete(path: string, options: object = {}): Promise<unknown> {
    return this.#call('DELETE', path, options);
  }

  async succeeds(path: string): Promise<boolean> {
    const response = await this.#send('GET', path);
    return response.resume().statusCode === 200;
  }

  /** Each present object, then each change, until the server or `signal` ends the watch. */
  async *watch<T>(path: string, signal: AbortSignal): AsyncGenerator<WatchEvent<T>> {
    const input = await this.#send('GET', `${path}?watch=true&resourceVersion=0`, { signal });
    for await (const line of createInterface({ input })) yield JSON.parse(line);
  }

  async #call<T>(method: string, path: string, body?: object, type = 'json'): Promise<T> {
    const response = await this.#send(method, path, { body, type });
    const answer = await text(response);
    if ((response.statusCode ?? 500) >= 300) throw new Error(`${method} ${path} failed: ${answer}`);
    return JSON.parse(answer);
  }

  #send(
    method: string,
    path: string,
    { body, type = 'json', signal }: Sending = {},
  ): Promise<IncomingMessage> {
    const { server, ca, token } = this.credentials;
    const content = body && JSON.stringify(body);
    const headers = {
      // Node frames the body of a DELETE only when it is told the length.
      ...(content && { 'content-length': Buffer.byteLength(content) }),
      authorization: `Bearer ${token}`,
      'content-type': `application/${type}`,
    };
    return new Promise((resolve, reject) => {
      request(server + path, { method, headers, ca, signal }, resolve)
        .on('error', reject)
        .end(content);
    });
  }
}
