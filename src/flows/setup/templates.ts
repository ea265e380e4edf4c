import { readFileSync } from 'node:fs';
import { type Document, parseDocument } from 'yaml';
import { projectPath } from '../../paths.ts';

/** Under `.github`, which no controller applies and no intent may touch. */
export const SETUP_FOLDER = '.github/proviso';

export interface SetupFile {
  path: string;
  text: string;
}

export function template(path: string): string {
  return readFileSync(projectPath('deploy', path), 'utf8');
}

export function templateDocument(path: string): Document {
  return parseDocument(template(path));
}

export function textOf(document: Document): string {
  return document.toString({ lineWidth: 0, singleQuote: true, flowCollectionPadding: false });
}
