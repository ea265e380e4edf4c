// Loaded with --import before a program that is to run on the lab's clock.
import { watch } from 'node:fs';
import { followClock } from './follow.ts';

const file = process.env.LAB_CLOCK ?? '';
watch(file, { persistent: false }, followClock(file));
