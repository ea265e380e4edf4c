import { PLACEHOLDER } from '../../kube/release.ts';
import type { Omission } from '../../model/remote.ts';
import type { SourceFile } from '../../model/source.ts';
import { looksEncrypted } from '../../redact/redact.ts';
import { jsonDigest } from '../../util/digest.ts';
import { mapStrings, nodesOf, withValue } from '../../util/json-edit.ts';
import type { JsonObject, JsonPath } from '../../util/json.ts';
import { objectAt } from '../../util/json.ts';
import { listed, quoted } from '../../util/words.ts';

/**
 * A values file that SOPS has encrypted. Its keys can be read, so each text gets a placeholder. A number or a switch
 * may decide which objects there are and no placeholder can stand for it, so the layers below decide it instead.
 */
export function withPlaceholders(
  written: JsonObject,
  file: SourceFile,
): { values: JsonObject; omissions: Omission[] } {
  const { sops: _, ...encrypted } = written;
  const pathsOf = (types: RegExp): JsonPath[] =>
    [...nodesOf(encrypted)].flatMap(([path, value]) =>
      typeof value === 'string' && looksEncrypted(value) && types.test(value) ? [path] : [],
    );
  // The last first, so that taking an item out of a list moves no other that is still to go.
  const readable = pathsOf(/type:(?!str|bytes)\w+\]$/)
    .toReversed()
    .reduce((values, path) => withValue(values, path, undefined), encrypted);
  const unknown = pathsOf(/type:(?:int|float|bool)\]$/).map((path) => quoted(path.join('.')));
  const omission = { code: 'encrypted', hidesObjects: true } as const;
  return {
    values: objectAt(mapStrings(readable, (text) => (looksEncrypted(text) ? PLACEHOLDER : text))) ?? {},
    omissions: [
      {
        ...omission,
        reason: `its values file ${quoted(file.path)} is encrypted, and changes`,
        digest: jsonDigest(file.text),
      },
      ...(unknown.length > 0
        ? [
            {
              ...omission,
              reason: `it is rendered without ${listed(unknown)}, which ${quoted(file.path)} holds encrypted`,
            },
          ]
        : []),
    ],
  };
}
