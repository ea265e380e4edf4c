// Node's own compile cache holds only top-level code. This one also holds each function that a command ran.
const fs = require('node:fs');
const { createRequire } = require('node:module');
// oxlint-disable-next-line typescript/unbound-method -- these use no `this`
const { dirname } = require('node:path');
const { Script } = require('node:vm');

// The first run may have been a call for help, so a few more add to it.
const LEARNING_RUNS = 3;

/** Runs a CommonJS file of ASCII whose first line names its content, with the compiled code in `cacheFile`. */
function runCompiled(filename, cacheFile) {
  const source = fs.readFileSync(filename, 'latin1');
  const id = Buffer.from(source.slice(0, source.indexOf('\n')));
  const kept = fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : Buffer.alloc(0);
  const cachedData = kept.subarray(0, id.length).equals(id) ? kept.subarray(id.length + 1) : undefined;
  const script = new Script(`(function(require,__dirname){${source}\n})`, { filename, cachedData });
  const runs = cachedData && !script.cachedDataRejected ? kept[id.length] : 0;
  if (runs < LEARNING_RUNS)
    process.once('exit', () =>
      keep(cacheFile, Buffer.concat([id, Buffer.of(runs + 1), script.createCachedData()])),
    );
  script.runInThisContext()(createRequire(filename), dirname(filename));
}

function keep(file, bytes) {
  const part = `${file}.${process.pid}`;
  try {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(part, bytes, { flush: true });
    fs.renameSync(part, file);
  } catch {
    // A home that cannot be written costs only time.
  }
}

module.exports = { runCompiled };
