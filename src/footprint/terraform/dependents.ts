import {
  isObject,
  type Json,
  type JsonObject,
  listAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../util/json.ts';
import type { ResourceDependents } from '../../model/terraform.ts';
import { distinct } from '../../util/words.ts';
import { withoutKeys } from './document.ts';
import { membersOf, resourcesIn } from './values.ts';

const MOST_ENTRIES = 200;
const MOST_ADDRESSES = 10;

interface Graph {
  /** Maps each address to the addresses that refer to it. */
  users: Map<string, Set<string>>;
  /** Variables and outputs of modules, which only hand a value on. */
  relays: Set<string>;
}

/** What refers to each of the addresses, directly or through the variables and outputs of modules. */
export function dependentsOf(
  plan: JsonObject,
  addresses: readonly string[],
): { dependents: ResourceDependents[]; omitted: number } {
  const { users, relays } = graphOf(plan);
  const used = [...new Set(addresses.map(withoutKeys))].filter((address) => users.has(address));
  const dependents = used.flatMap((of) => {
    const reached = new Set(users.get(of));
    for (const node of reached)
      if (relays.has(node)) for (const user of users.get(node) ?? []) reached.add(user);
    const found = distinct([...reached].filter((node) => !relays.has(node) && node !== of));
    return found.length > 0 ? { of, addresses: found.slice(0, MOST_ADDRESSES), count: found.length } : [];
  });
  return {
    dependents: dependents.slice(0, MOST_ENTRIES),
    omitted: Math.max(0, dependents.length - MOST_ENTRIES),
  };
}

function graphOf(plan: JsonObject): Graph {
  const { users, relays }: Graph = { users: new Map(), relays: new Set() };
  const link = (used: string, user: string): void => {
    users.set(used, (users.get(used) ?? new Set<string>()).add(user));
  };
  const visit = (module: Json | undefined, prefix: string): void => {
    const refer = (user: string, references: string[]): void => {
      for (const node of references) link(`${prefix}${node}`, user);
    };
    const repetition = (block: Json | undefined): string[] =>
      ['count_expression', 'for_each_expression'].flatMap((key) => referencesIn(valueAt(block, key)));
    for (const resource of listAt(module, 'resources')) {
      refer(`${prefix}${stringAt(resource, 'address')}`, [
        ...referencesIn(valueAt(resource, 'expressions')),
        ...repetition(resource),
        ...nodesOf(stringsAt(resource, 'depends_on')),
      ]);
    }
    for (const [name, output] of membersOf(module, 'outputs')) {
      const node = `${prefix}output.${name}`;
      refer(node, referencesIn(valueAt(output, 'expression')));
      if (prefix === '') continue;
      relays.add(node).add(`${prefix}output`);
      link(node, `${prefix}output`);
    }
    for (const [name, call] of membersOf(module, 'module_calls')) {
      const inner = `${prefix}module.${name}`;
      refer(inner, [...repetition(call), ...nodesOf(stringsAt(call, 'depends_on'))]);
      for (const [variable, expression] of membersOf(call, 'expressions')) {
        relays.add(`${inner}.var.${variable}`);
        refer(`${inner}.var.${variable}`, referencesIn(expression));
      }
      visit(valueAt(call, 'module'), `${inner}.`);
    }
  };
  visit(valueAt(plan, 'configuration', 'root_module'), '');
  // The plan omits references through local values and `dynamic` blocks, but the state remembers them.
  for (const resource of resourcesIn(valueAt(plan, 'prior_state', 'values', 'root_module'))) {
    const address = withoutKeys(stringAt(resource, 'address') ?? '');
    for (const used of stringsAt(resource, 'depends_on')) link(withoutKeys(used), address);
  }
  return { users, relays };
}

function referencesIn(expression: Json | undefined): string[] {
  if (Array.isArray(expression)) return expression.flatMap(referencesIn);
  if (!isObject(expression)) return [];
  const own = nodesOf(stringsAt(expression, 'references'));
  const nested = Object.entries(expression).filter(([key]) => key !== 'constant_value');
  return [...own, ...nested.flatMap(([, child]) => referencesIn(child))];
}

/** Terraform lists `module.a` beside `module.a.id`. It stands for every output only where it is alone. */
function nodesOf(references: readonly string[]): string[] {
  const nodes = references.map((reference) => {
    const [first, second, third] = withoutKeys(reference).split('.');
    if (first === 'module') return `module.${second}.output${third ? `.${third}` : ''}`;
    return first === 'data' ? `data.${second}.${third}` : `${first}.${second}`;
  });
  return nodes.filter(
    (node) => !node.endsWith('.output') || !nodes.some((other) => other.startsWith(`${node}.`)),
  );
}
