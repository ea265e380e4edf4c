import type { Hub } from '../hub.ts';
import type { Issue, Pull } from '../records.ts';

export function apiUrl(hub: Hub, path = ''): string {
  return `${hub.api}/repos/${hub.repository}${path}`;
}

export function webUrl(hub: Hub, path: string): string {
  return hub.web + path;
}

export function cloneUrl(hub: Hub): string {
  return webUrl(hub, `/${hub.repository}.git`);
}

export function pullsPath(hub: Hub): string {
  return `/${hub.repository}/pulls`;
}

export function pullPath(hub: Hub, pull: Pull | Issue): string {
  return `/${hub.repository}/${'head' in pull ? 'pull' : 'issues'}/${pull.number}`;
}

export function runPath(hub: Hub, runId: number): string {
  return `/${hub.repository}/actions/runs/${runId}`;
}

export function checkRunPath(hub: Hub, checkRunId: number): string {
  return `/${hub.repository}/runs/${checkRunId}`;
}
