import { yieldToEventLoop } from '../../util/time-slice.ts';
import { clipped, quoted } from '../../util/words.ts';
import { type Block, blocksOfType, type Configuration, keyOf, settingOf } from './configuration.ts';
import { firstName, type Sink, sinksOf } from './sinks.ts';
import { attributeOf, entriesOf, fingerprint, literalOf } from './syntax.ts';
import { relevant, Trace } from './trace.ts';

export interface SinkChange {
  phrase: string;
  /** A guarded sink is certain to change, so no intent may do this. */
  isForbidden: boolean;
}

/** How the sinks differ, in their own text or in a value that reaches them. */
export async function sinkChanges(before: Configuration, after: Configuration): Promise<SinkChange[]> {
  const [old, now] = [await sinksOf(before), await sinksOf(after)];
  const changes: SinkChange[] = [];
  for (const [key, sink] of now) {
    await yieldToEventLoop();
    const change = await changeIn(old.get(key), sink);
    if (change) changes.push(change);
  }
  for (const [key, sink] of old)
    if (sink.mattersWhenGone && !now.has(key)) changes.push(described(sink, `${sink.subject} is removed`));
  const known = providersOf(before);
  for (const [source, file] of providersOf(after)) {
    const phrase = `${quoted(file)} needs the new provider ${quoted(clipped(source, 100))}`;
    if (!known.has(source)) changes.push({ phrase, isForbidden: true });
  }
  return changes;
}

async function changeIn(earlier: Sink | undefined, sink: Sink): Promise<SinkChange | undefined> {
  const textOf = ({ uses }: Sink): string => uses.map((use) => fingerprint(relevant(use))).join();
  if (!earlier) return described(sink, `${sink.subject} is new`);
  if (textOf(earlier) !== textOf(sink)) return described(sink, `${sink.subject} changes`);
  if (sink.ignoresValues) return undefined;
  const [from, to] = [await Trace.of(earlier.uses), await Trace.of(sink.uses)];
  if (to.isPartial) return described(sink, `too many values to follow reach ${sink.subject}`);
  const inputs = [...to.inputs].flatMap(([id, input]) =>
    from.inputs.get(id)?.fingerprint === input.fingerprint ? [] : input,
  );
  const input = inputs.find(({ isDoubtful }) => !isDoubtful) ?? inputs[0];
  const verb = input?.isDoubtful ? 'may flow' : 'flows';
  return input && described(sink, `${input.name} ${verb} into ${sink.subject}`, !input.isDoubtful);
}

function described(sink: Sink, what: string, isCertain = true): SinkChange {
  return { phrase: `${what} in ${quoted(sink.file)}`, isForbidden: isCertain && sink.isGuarded === true };
}

/** The providers that `init` installs, each with a file that needs it. One that is not declared is HashiCorp's. */
function providersOf({ modules }: Configuration): Map<string, string> {
  const providers = new Map<string, string>();
  for (const module of modules) {
    const declared = blocksOfType(module, 'terraform')
      .flatMap(({ body }) => entriesOf(body).filter(({ key }) => key === 'required_providers'))
      .flatMap(({ value }) => (value.kind === 'tuple' ? value.items : [value]).flatMap(entriesOf));
    const byName = new Map(declared.map(({ key, value }) => [key, value]));
    const need = (name: string, { document }: Block): void => {
      const source = literalOf(attributeOf(byName.get(name), 'source'));
      if (typeof source === 'string') providers.set(source.toLowerCase(), document.path);
      else if (name !== 'terraform') providers.set(`hashicorp/${name}`, document.path);
    };
    for (const block of [...module.blocks.values()].flat()) {
      const [first = ''] = block.labels;
      if (block.type === 'provider') need(first, block);
      if (block.type === 'terraform') for (const { step } of declared) need(step, block);
      if (['resource', 'data', 'ephemeral'].includes(block.type))
        need(firstName(settingOf(module, keyOf(block), 'provider')) || (first.split('_')[0] ?? ''), block);
    }
  }
  return providers;
}
