import type { Json } from '../../util/json.ts';
import type { Callout } from '../../model/terraform.ts';

/** Something in a resource's values that the card calls out if it is new. */
export interface Exposure {
  kind: Callout['kind'];
  text: string;
  /** The card shows this in place of `text`, unless one of the values that it is made from is sensitive. */
  detailed?: { text: string; sources: Json[] };
}

export const OPEN = 'is open to the world';

export function when(condition: boolean, kind: Callout['kind'], text: string): Exposure[] {
  return condition ? [{ kind, text }] : [];
}
