// Where the pinned programs live. bin/proviso loads this at every start, under any Node from 20 on.
const { existsSync, readFileSync } = require('node:fs');
const { homedir } = require('node:os');
// oxlint-disable-next-line typescript/unbound-method -- these use no `this`
const { delimiter, isAbsolute, join } = require('node:path');

const root = join(__dirname, '..', '..');

const { XDG_CACHE_HOME = '' } = process.env;
const cache = join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), '.cache'), 'proviso');

/** The groups of environment.yml that each use needs. */
const USES = {
  cli: ['runtime'],
  demo: ['runtime', 'lab'],
  test: ['runtime', 'lab', 'test'],
  system: ['runtime', 'lab', 'test', 'monitoring'],
};

/**
 * A group's folder is named after its pins and never changes once it is complete, so checkouts at
 * different commits can share the cache.
 */
function groupsFor(use) {
  const sections = readFileSync(join(root, 'environment.yml'), 'utf8').split(/^ *# group: /m);
  return USES[use].map((name) => {
    const section = sections.find((text) => text.startsWith(name));
    const pins = [...section.matchAll(/^ *- (\S+)/gm)].map((match) => match[1]);
    const prefix = join(cache, `${name}-${shortHash(pins.join())}`);
    return { name, pins, prefix, bin: join(prefix, 'bin'), marker: join(prefix, '.complete') };
  });
}

/** The package that pins GitHub's descriptions of its API, which only the tests read. */
const PUBLISHED = join(root, 'test', 'github', 'published');

function publishedFolder() {
  return join(cache, `published-${shortHash(readFileSync(join(PUBLISHED, 'package-lock.json'), 'utf8'))}`);
}

function isInstalled(group) {
  return existsSync(group.marker);
}

/** PATH with these groups first, so that the pinned versions win over the user's own. */
function pathPreferring(groups) {
  return [...groups.map((group) => group.bin), process.env.PATH].filter(Boolean).join(delimiter);
}

// FNV-1a: loading node:crypto would slow every start down.
function shortHash(text) {
  let hash = 0x811c9dc5;
  for (const character of text) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

module.exports = { cache, groupsFor, isInstalled, pathPreferring, PUBLISHED, publishedFolder, root, USES };
