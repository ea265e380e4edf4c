import { expect, test } from 'vitest';
import { parseIntent } from '../../src/intent/intent.ts';

const YAML = 'changes:\n  - {action: k8s.scale, namespace: shop, name: web, replicas: 3}\n';
const JSON_TEXT = '{"changes": [{"action": "k8s.rollout_undo", "namespace": "shop", "name": "web"}]}\n';

test.each([
  [`\`\`\`yaml\n${YAML}\`\`\`\n`, 1],
  [`\uFEFF\`\`\`json\r\n${JSON_TEXT}\`\`\``, 1],
  [`Here is the intent:\n\n~~~\n${YAML}~~~\n`, 3],
  [`${YAML}\`\`\`\n`, 3],
])('a Markdown fence is named as the cause: %j', (text, line) => {
  expect(() => parseIntent(text, 'a.yaml')).toThrow(`a.yaml:${line}: this is a Markdown code fence`);
});

test('a fence in the rationale is text, and hides no other fault', () => {
  const rationale = 'rationale: |\n  ```\n  log\n  ```\n';
  expect(parseIntent(rationale + YAML, 'a.yaml').changes).toHaveLength(1);
  expect(() => parseIntent(rationale, 'a.yaml')).toThrow('`changes` is required');
});
