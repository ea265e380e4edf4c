export interface ImageRef {
  name: string;
  tag: string | undefined;
  digest: string | undefined;
}

/** Splits `registry:5000/team/shop:v1@sha256:…`; a colon before the last slash is a port. */
export function parseImage(image: string): ImageRef {
  const [named = '', digest] = image.split('@');
  const colon = named.lastIndexOf(':');
  if (colon <= named.lastIndexOf('/')) return { name: named, tag: undefined, digest };
  return { name: named.slice(0, colon), tag: named.slice(colon + 1), digest };
}

export function formatImage({ name, tag, digest }: ImageRef): string {
  return `${name}${tag === undefined ? '' : `:${tag}`}${digest === undefined ? '' : `@${digest}`}`;
}
