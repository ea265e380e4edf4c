import type { Hub } from './hub.ts';
import type { Team } from './records.ts';

export function teamNamed(hub: Hub, slug: string): Team | undefined {
  return Object.entries(hub.teams ?? {})
    .map(([name, members], index) => ({ id: 8001 + index, slug: name, members }))
    .find((team) => team.slug.toLowerCase() === slug.toLowerCase());
}

export function isMember(team: Team, login: string): boolean {
  return team.members.some((member) => member.toLowerCase() === login.toLowerCase());
}
