import type { Logger } from 'pino';
import { Probot, ProbotOctokit } from 'probot';
import type { Settings } from '../model/settings.ts';

export function probotFor(settings: Settings, log: Logger): Promise<Probot> {
  return new Probot({
    appId: settings.appId,
    privateKey: settings.privateKey,
    secret: settings.webhookSecret,
    baseUrl: settings.apiUrl,
    log,
    // Its own retries would hold a request for minutes; ours go through the queue.
    Octokit: ProbotOctokit.defaults((options: object) => ({
      ...options,
      retry: { enabled: false },
      throttle: { enabled: false },
    })),
  }).ready();
}
