import type * as cel from '@marcbachmann/cel-js';
import type * as secretlint from '@secretlint/secretlint-rule-preset-recommend';

export function loadCel(): typeof cel;
export function loadSecretlintRules(): typeof secretlint;
