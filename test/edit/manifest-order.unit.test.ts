import { expect, test } from 'vitest';
import { manifestsOf } from '../../src/edit/manifest.ts';
import { parseYaml } from '../../src/yaml/parse.ts';
import { workload, yaml } from '../support/manifests.ts';

test('the manifest of that very name comes before one whose name ends like a hash', () => {
  const text = yaml(workload('app-2456789bcd'), workload('app-0123456789'));
  const files = [{ path: 'all.yaml', text, documents: parseYaml(text, 'all.yaml') }];
  const [first] = manifestsOf(files, workload('app-0123456789'));
  expect(first.value).toEqual(workload('app-0123456789'));
});
