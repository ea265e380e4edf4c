type Parts = Partial<Record<string, string>>;

const OBJECT = '(?<kind>[^ ]+) `(?:(?<namespace>[^/]*)/)?(?<name>.*)`';

const objectIn = ({ kind, namespace, name }: Parts): object => ({ kind, namespace: namespace ?? null, name });

/** Every sentence that schema 4 stored for something that an approval covers, with the data that it stands for. */
const SENTENCES: [pattern: string, item: (parts: Parts) => object][] = [
  ['a merge into `(?<branch>.*)`', (parts) => ({ type: 'base-branch', ...parts })],
  ['the loss of (?<subject>.*)', (parts) => ({ type: 'loss', ...parts })],
  ['an unknown about (?<subject>.*)', (parts) => ({ type: 'unknown', ...parts })],
  [`an obstacle to ${OBJECT}`, (parts) => ({ type: 'obstacle', object: objectIn(parts) })],
  ['other values in `(?<workspace>.*)` \\((?<digest>\\w+)\\)', (parts) => ({ type: 'plan', ...parts })],
  ['`(?<rule>[\\w-]+)` for `(?<subject>.*)`', (parts) => ({ type: 'finding', ...parts })],
  [
    `(?<count>\\d+) of (?<taken>.+) along with ${OBJECT}`,
    (parts) => ({ type: 'cascade', kind: parts.taken, count: Number(parts.count), owner: objectIn(parts) }),
  ],
  ['(?<action>[\\w-]+) `(?<address>.*)` in `(?<workspace>.*)`', (parts) => ({ type: 'resource', ...parts })],
  [
    `(?<action>\\w+) ${OBJECT} in \`(?<target>.*)\``,
    (parts) => ({ type: 'object', action: parts.action, target: parts.target, object: objectIn(parts) }),
  ],
];

/** Part of migration 5. A sentence that fits no pattern covers nothing, so the approval is asked for again. */
export function scopeItemFrom(sentence: string): object {
  for (const [pattern, item] of SENTENCES) {
    const parts = new RegExp(`^${pattern}$`, 's').exec(sentence)?.groups;
    if (parts) return item(parts);
  }
  return { type: 'unknown', subject: sentence };
}
