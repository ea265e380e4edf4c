import type { components as RestComponents } from '@octokit/openapi-types';
import type { components as WebhookComponents } from '@octokit/openapi-webhooks-types';

export type Rest = RestComponents['schemas'];
export type Webhooks = WebhookComponents['schemas'];

export type DeepPartial<T> = T extends (infer Item)[]
  ? DeepPartial<Item>[]
  : T extends object
    ? { [Key in keyof T]?: DeepPartial<T[Key]> }
    : T;

/** The REST types allow an id to be a bigint; the webhook types, which share these payloads, do not. */
type WithoutBigInts<T> = T extends object ? { [Key in keyof T]: WithoutBigInts<T[Key]> } : Exclude<T, bigint>;

/** Part of a published schema: some fields as they are, and others that are themselves cut down. */
export type Subset<
  Schema,
  Whole extends keyof Schema,
  Narrowed extends DeepPartial<Schema> & Record<Exclude<keyof Narrowed, keyof Schema>, never>,
> = WithoutBigInts<Pick<Schema, Whole>> & Narrowed;
