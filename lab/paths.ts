export { projectPath } from '../src/paths.ts';
