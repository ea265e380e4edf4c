import { isObject, type Json, type JsonObject, stringAt, stringsAt, valueAt } from '../../../util/json.ts';
import { describeBytes, LIMITS } from '../../../util/limits.ts';
import type { MissingKey } from './dialect.ts';
import { runGoTemplates, type TemplateCall } from './helm.ts';
import { cannotFollow, printedByGo } from './parameters.ts';

export interface TemplateStyle {
  isGoTemplate: boolean;
  missingKey: MissingKey;
}

export interface Filling {
  template: JsonObject;
  parameters: JsonObject;
}

const TAG = /\{\{([^{}]*)\}\}/g;
const REFERENCE = /^\s*((?:\.[A-Za-z_]\w*)+)\s*$/;

export function templateStyleOf(spec: Json | undefined): TemplateStyle {
  const option = stringsAt(spec, 'goTemplateOptions').at(-1)?.replace('missingkey=', '');
  return {
    isGoTemplate: valueAt(spec, 'goTemplate') === true,
    missingKey: option === 'error' || option === 'zero' ? option : 'default',
  };
}

/** Fills in every key and text of each template, with at most one process for them all. */
export async function fillAll(fillings: readonly Filling[], style: TemplateStyle): Promise<JsonObject[]> {
  const calls: TemplateCall[] = [];
  let room: number = LIMITS.renderedBytes;
  const spend = (text: string): string => {
    room -= text.length;
    if (room < 0) throw cannotFollow(`the templates give more than ${describeBytes(LIMITS.renderedBytes)}`);
    return text;
  };
  const fillEach = (byGo: (call: TemplateCall) => string): JsonObject[] => {
    room = LIMITS.renderedBytes;
    return fillings.map(({ template, parameters }) =>
      mapTexts(template, (text) => {
        if (!text.includes('{{')) return text;
        if (style.isGoTemplate) return withReferences(text, parameters, spend) ?? byGo({ text, parameters });
        return text.replace(TAG, (tag, name: string) => spend(stringAt(parameters, name.trim()) ?? tag));
      }),
    );
  };
  // The first pass notes what needs Go. The second meets the same texts in the same order.
  const filled = fillEach((call) => String(calls.push(call)));
  if (calls.length === 0) return filled;
  const results = (await runGoTemplates(calls, style.missingKey)).values();
  return fillEach(() => results.next().value ?? '');
}

/** Undefined unless every action is a plain reference to a scalar. */
function withReferences(
  text: string,
  parameters: JsonObject,
  spend: (text: string) => string,
): string | undefined {
  let isPlain = !text.includes('{{{') && !text.replace(TAG, '').includes('{{');
  const filled = text.replace(TAG, (tag, action: string) => {
    const keys = REFERENCE.exec(action)?.[1]?.slice(1).split('.');
    const value = keys && valueAt(parameters, ...keys);
    if (value !== undefined && typeof value !== 'object') return spend(printedByGo(value));
    isPlain = false;
    return tag;
  });
  return isPlain ? filled : undefined;
}

function mapTexts(template: JsonObject, fill: (text: string) => string): JsonObject {
  const mapValue = (value: Json = null): Json => {
    if (typeof value === 'string') return fill(value);
    if (Array.isArray(value)) return value.map(mapValue);
    return isObject(value) ? mapTexts(value, fill) : value;
  };
  return Object.fromEntries(Object.entries(template).map(([key, value]) => [fill(key), mapValue(value)]));
}
