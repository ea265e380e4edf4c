import { linksOf, type Link, LINKING_KINDS, secretMadeFor } from '../kube/links.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import type { Index, ObjectSet, RelatedObjects } from '../kube/related-objects.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { listAt, stringAt, valueAt } from '../util/json.ts';

const keyOf = ({ kind, namespace, name }: Omit<Link, 'port'>): string => `${kind}/${namespace}/${name}`;
const BY_LINK: Index = { kinds: LINKING_KINDS, keysOf: (object) => linksOf(object).map(keyOf) };

function resolves({ kind, namespace, name, port }: Link, objects: ObjectSet): boolean {
  const object = objects.get(kind, namespace, name);
  if (!object || port === undefined || stringAt(object, 'spec', 'type') === 'ExternalName')
    return object !== undefined;
  return listAt(object, 'spec', 'ports').some(
    (one) => valueAt(one, typeof port === 'number' ? 'port' : 'name') === port,
  );
}

/** The objects that will name this one, in any namespace. */
export function linkedTo(object: KubeObject, { after }: RelatedObjects): KubeObject[] {
  return after
    .namespacesOf(LINKING_KINDS)
    .flatMap((namespace) => after.under(BY_LINK, namespace, keyOf(refOf(object))));
}

/** The objects that name this one, and that the change leaves without it or without the port that they use. */
export function leftBehind({ object, before }: ObjectEvidence, related: RelatedObjects): KubeObject[] {
  const key = keyOf(refOf(object));
  const breaks = (link: Link): boolean =>
    keyOf(link) === key && resolves(link, related.before) && !resolves(link, related.after);
  return before ? linkedTo(object, related).filter((one) => linksOf(one).some(breaks)) : [];
}

/** The Secret that goes with an object that is deleted or names another, because its operator made that the Secret's owner. */
export function secretTakenAlong(
  { object, before, stays }: ObjectEvidence,
  related: RelatedObjects,
): KubeObject | undefined {
  const isOwner =
    object.kind === 'SealedSecret' ||
    (object.kind === 'ExternalSecret' &&
      (stringAt(before, 'spec', 'target', 'creationPolicy') ?? 'Owner') === 'Owner');
  const secret =
    before && !stays && isOwner ? secretMadeFor({ ...before, metadata: object.metadata }) : undefined;
  if (!secret) return undefined;
  const { namespace, name } = refOf(secret);
  const isMadeOtherwise = related.after
    .list(['SealedSecret', 'ExternalSecret', 'Certificate', 'Secret'], namespace)
    .some(
      (one) => one.metadata.ownerReferences === undefined && refOf(secretMadeFor(one) ?? one).name === name,
    );
  return isMadeOtherwise ? undefined : secret;
}

/** Whether a changed object now names something that is known not to be there. */
export function pointsAtNothing({ object, before, after }: ObjectEvidence, related: RelatedObjects): boolean {
  if (!before || !after) return false;
  const had = new Set(linksOf({ ...before, metadata: object.metadata }).map((link) => JSON.stringify(link)));
  return linksOf(object).some(
    (link) =>
      !had.has(JSON.stringify(link)) &&
      // An issuer may make a Secret once it is named.
      link.kind !== 'Secret' &&
      !resolves(link, related.after) &&
      (related.absent.has(keyOf(link)) || resolves({ ...link, port: undefined }, related.after)),
  );
}
