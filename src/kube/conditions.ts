import { type Json, listAt, stringAt } from '../util/json.ts';
import type { KubeObject } from './object.ts';

export function conditionOf(object: KubeObject, type: string): Json | undefined {
  return listAt(object, 'status', 'conditions').find((condition) => stringAt(condition, 'type') === type);
}

export function isSince(time: string | undefined, start: string): boolean {
  // The cluster keeps whole seconds.
  return Date.parse(time ?? '') >= Math.floor(Date.parse(start) / 1000) * 1000;
}

/** Who has written to an object since then, apart from its status and its scale, and when each last did. */
export function writesSince({ metadata }: KubeObject, start: string): { manager: string; time: string }[] {
  return listAt(metadata, 'managedFields').flatMap((entry) => {
    const [manager = '', time = ''] = [stringAt(entry, 'manager'), stringAt(entry, 'time')];
    return isSince(time, start) && !stringAt(entry, 'subresource') ? { manager, time } : [];
  });
}
