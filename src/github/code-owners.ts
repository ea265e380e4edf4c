import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

/** GitHub takes the first of these that exists. */
const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

/** Whether each file on a branch has a code owner, the CODEOWNERS file and any new one included. */
export async function ownsEveryFile({ api, at }: Repo, ref: string): Promise<boolean> {
  // GitHub skips a line with an error, such as an owner who has no write access.
  const checked = await api.repos.codeownersErrors({ ...at, ref }).catch(ignoring(403, 404));
  if (checked?.data.errors.length !== 0) return false;
  for (const path of PLACES) {
    const file = (await api.repos.getContent({ ...at, ref, path }).catch(ignoring(404)))?.data;
    if (file) return 'content' in file && coversAll(Buffer.from(file.content, 'base64').toString());
  }
  return false;
}

/** The last line that matches a file decides. If that line names nobody, the file has no owner. */
export function coversAll(text: string): boolean {
  const lines = text
    .split('\n')
    .map((line) => line.replace(/#.*/s, '').trim())
    .filter(Boolean);
  const start = lines.findLastIndex((line) => /^(?:\*|\/?\*\*)(?:\s|$)/.test(line));
  return start >= 0 && lines.slice(start).every((line) => /[^\\]\s+\S*@/.test(line));
}
