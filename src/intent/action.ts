import * as z from 'zod';
import type { JsonObject } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';

const dnsName = z
  .string()
  .max(253)
  .regex(
    /^[a-z\d](?:[a-z\d.-]*[a-z\d])?$/,
    'must be a Kubernetes name: lower-case letters, digits, dashes and dots',
  );

/** How every `k8s.*` action names an object, as it is rendered. */
export const objectKeys = {
  namespace: dnsName.describe("The object's namespace."),
  name: dnsName.describe("The object's name, with any prefix or suffix that rendering adds."),
  kind: z
    .string()
    .regex(/^[A-Za-z][A-Za-z\d]{0,62}$/, 'must be a kind, such as Deployment')
    .optional()
    .describe('Needed where several kinds share the name.'),
  target: z.string().min(1).max(253).optional().describe('Needed where several targets hold the object.'),
};

export const containerKey = dnsName.optional().describe('Needed where the pod has several containers.');

export type ObjectChoice = z.output<z.ZodObject<typeof objectKeys>>;

/** What an action may ask of the world. The flow supplies it, so that actions do no I/O of their own. */
export interface Lookups {
  /** The pod template, as Git had it, of a revision or else of the one before the current. */
  earlierTemplate(revision: number | undefined): Promise<JsonObject>;
}

export interface Action<Change extends ObjectChoice> {
  schema: z.ZodType<Change> & z.core.$ZodTypeDiscriminable;
  /** What kind of thing the action works on, for a message. */
  subject: string;
  accepts(object: KubeObject): boolean;
  /** One line for titles. Only validated names and values may enter it. */
  summary(change: Change): string;
  /** The object as it should be rendered afterwards. */
  wanted(change: Change, object: KubeObject, lookups: Lookups): KubeObject | Promise<KubeObject>;
}

export function defineAction<Schema extends z.ZodType<ObjectChoice> & z.core.$ZodTypeDiscriminable>(
  action: Omit<Action<z.output<Schema>>, 'schema'> & { schema: Schema },
): Omit<Action<z.output<Schema>>, 'schema'> & { schema: Schema } {
  return action;
}
