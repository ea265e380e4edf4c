import { type Json, type JsonObject, isObject, objectAt, stringAt } from '../util/json.ts';
import { annotationOf, groupKindOf, type KubeObject } from '../kube/object.ts';

export const REDACTED = '[redacted]';
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

// Shorter values, such as `true` or a port, would blank out unrelated text.
const SHORTEST_SECRET = 6;

const CREDENTIAL_SHAPES = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|$)/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_)[\w.-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+/g,
  /(?<=\bBearer )[\w.~+/=-]{16,}/g,
  /(?<=:\/\/[^\s:/@]{0,200}:)[^\s/@]{1,500}(?=@)/g,
  /(?<=(?:password|passwd|secret|token|api[_-]?key)=)[^\s&"'`]{6,}/gi,
];

const SECRET_NAME =
  /passw(?:or)?d|passphrase|secret$|token$|credential|(?:api|access|private|secret)[_-]?key/i;

/** Removes the given values, and anything shaped like a credential. */
export function redact(text: string, secrets: readonly string[] = []): string {
  const withoutKnown = secrets.reduce((result, secret) => result.replaceAll(secret, REDACTED), text);
  return CREDENTIAL_SHAPES.reduce((result, shape) => result.replace(shape, REDACTED), withoutKnown);
}

/** In the text of a configuration file, hides the value of each setting that is named like a credential. */
export function redactSettings(text: string): string {
  return text.replace(
    /^([ \t-]{0,80}["']?([\w.-]{1,100})["']? ?[:=] ?)(?![ \t]*$|true\b|false\b|\d{1,5}$).+/gm,
    (line, start: string, name: string) => (isSecretName(name) ? `${start}${REDACTED}` : line),
  );
}

export function isSecret(object: KubeObject): boolean {
  return groupKindOf(object) === '/Secret';
}

export function isEncrypted(object: KubeObject): boolean {
  return stringAt(object, 'sops', 'mac') !== undefined;
}

/** SOPS, in any of its formats, or git-crypt. An edit without the key would break the file. */
export function looksEncrypted(text: string): boolean {
  return text.includes('ENC[AES256_GCM,') || text.startsWith('\0GITCRYPT');
}

/** Whether a key or variable of this name is likely to hold a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Every value of these Secrets in both encodings, longest first so that none is left half removed. */
export function secretValuesOf(objects: readonly KubeObject[]): string[] {
  const plain = objects
    .filter(isSecret)
    .flatMap((secret) => [
      ...dataOf(secret),
      ...dataOf(lastAppliedOf(secret)),
      annotationOf(secret, LAST_APPLIED) ?? '',
    ])
    .filter((value) => value.length >= SHORTEST_SECRET);
  const forms = plain.flatMap((value) => [
    value,
    value.trim(),
    Buffer.from(value).toString('base64'),
    // As a server's message quotes it, and as a URL carries it.
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
  ]);
  return [...new Set(forms)]
    .filter((value) => value.length >= SHORTEST_SECRET)
    .toSorted((a, b) => b.length - a.length);
}

function dataOf(secret: Json | undefined): string[] {
  return [
    ...valuesOf(objectAt(secret, 'stringData')),
    ...valuesOf(objectAt(secret, 'data')).flatMap((data) => [data, Buffer.from(data, 'base64').toString()]),
  ];
}

/** It may hold values that the Secret itself no longer has. */
function lastAppliedOf(secret: KubeObject): Json | undefined {
  try {
    return JSON.parse(annotationOf(secret, LAST_APPLIED) ?? 'null');
  } catch {
    return undefined;
  }
}

function valuesOf(data: JsonObject | undefined): string[] {
  return Object.values(data ?? {}).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  );
}

/** A copy of a value that is safe to show. With `hideAll`, only its keys remain. */
export function redactValue(value: Json, secrets: readonly string[], hideAll: boolean): Json {
  if (Array.isArray(value)) return value.map((item) => redactValue(item, secrets, hideAll));
  if (!isObject(value)) {
    if (hideAll) return REDACTED;
    return typeof value === 'string' ? redact(value, secrets) : value;
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      redactValue(child ?? null, secrets, hideAll || hidesValue(key, stringAt(value, 'name'), child)),
    ]),
  );
}

/** Whether the value under `key` is a credential, going by the key or by the name of the list item that holds it. */
export function hidesValue(key: string, itemName: string | undefined, value: Json | undefined): boolean {
  if (key === LAST_APPLIED) return true;
  if (typeof value === 'object' || typeof value === 'boolean') return false;
  return isSecretName(key === 'value' ? (itemName ?? '') : key);
}
