import type { CauseTally, Replay, ReplayedCommit, RuleTally } from '../../model/replay.ts';
import type { Report } from '../../model/report.ts';
import { atMost, count } from '../../util/words.ts';
import { cardOf, EFFECTS } from '../card.ts';
import { DESTROYS } from '../fact-rows.ts';
import { oneLine } from '../inert.ts';
import { type Html, html, sentence } from './html.ts';
import { STYLE } from './style.ts';
import {
  causeTitle,
  COVERAGE_WORDS,
  gistOf,
  headline,
  provenance,
  sharesOf,
  VERDICT_WORDS,
  verdictWords,
} from './words.ts';

const MOST_LINES = 20;
const MOST_DIFF_LINES = 400;
const MOST_LINKS = 12;

/** One page that loads nothing and runs no script, so that it can be mailed or attached. */
export function replayAsPage(replay: Replay): string {
  const { repository, notes, summary, commits } = replay;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Proviso replay: ${repository}</title>
        <style>
          ${STYLE}
        </style>
      </head>
      <body>
        <h1>What Proviso would have said</h1>
        <small>${sentence([provenance(replay), ...notes].join(' '))}</small>
        <p class="headline">${headline(summary)}</p>
        <div class="shares">
          ${shares('By verdict', sharesOf(summary.verdicts, VERDICT_WORDS))}
          ${shares('By card', sharesOf(summary.cards, COVERAGE_WORDS))}
        </div>
        <h2>Over time</h2>
        ${chart(commits.toReversed())}
        ${
          summary.rules.length > 0 &&
          html`<h2>By rule</h2>
            <table>
              ${summary.rules.map(ruleRow)}
            </table>`
        }
        ${
          summary.unknown.length > 0 &&
          html`<h2>By cause of unknowns</h2>
            ${summary.unknown.map(cause)}`
        }
        <h2>Cards</h2>
        ${commits.map(commitCard)}
      </body>
    </html>`.markup;
}

function shares(title: string, parts: ReturnType<typeof sharesOf>): Html {
  return html`<section>
    <h2>${title}</h2>
    <div class="share">
      ${parts.map(({ key, amount }) => html`<i class="${key}" style="flex: ${amount}"></i>`)}
    </div>
    ${parts.map(({ key, amount, words }) => html`<div class="key ${key}"><i></i><b>${amount}</b> ${words}</div>`)}
  </section>`;
}

/** The heights are logarithmic, or one large commit would flatten all the others. */
function chart(commits: ReplayedCommit[]): Html {
  const sizeOf = ({ report }: ReplayedCommit): number => report?.facts.objects.length ?? 0;
  const largest = commits.reduce((most, one) => Math.max(most, sizeOf(one)), 1);
  const bars = commits.map((one, index) => {
    const height = Math.round(4 + (96 * Math.log1p(sizeOf(one))) / Math.log1p(largest));
    const opacity = one.coverage === 'partial' ? 0.4 : 1;
    return html`<a href="#${one.sha}" class="${toneOf(one)}">
      <title>${one.subject}: ${verdictWords(one)}, ${count(sizeOf(one), 'object')}</title>
      <rect x="${index * 10 + 1}" y="${100 - height}" width="8" height="${height}" opacity="${opacity}" />
    </a>`;
  });
  const dates = [commits[0], commits.at(-1)].map(
    (one) => html`<small>${one?.committedAt.slice(0, 10) ?? ''}</small>`,
  );
  return html`<figure>
    <svg viewBox="0 0 ${commits.length * 10} 100" preserveAspectRatio="none" aria-label="Commits over time">
      ${bars}
    </svg>
    <div class="axis">${dates}</div>
    <figcaption>
      Each bar is a commit, in the colour of its verdict, and pale if its card is partly unknown. Its height
      is the number of objects that change, on a logarithmic scale up to ${largest}. Click a bar for its card.
    </figcaption>
  </figure>`;
}

function toneOf({ report }: ReplayedCommit): string {
  return report?.verdict.decision ?? 'failed';
}

function links(shas: string[]): Html {
  const shown = shas.slice(0, MOST_LINKS).map((sha) => html`<a href="#${sha}">${sha.slice(0, 7)}</a> `);
  return html`<small>${shown}${shas.length > MOST_LINKS && `and ${shas.length - MOST_LINKS} more`}</small>`;
}

function ruleRow({ rule, effect, commits, example }: RuleTally): Html {
  return html`<tr>
    <th><code>${rule}</code><br /><small>${EFFECTS[effect]}, ${count(commits.length, 'commit')}</small></th>
    <td>Latest: ${sentence(example)}<br />${links(commits)}</td>
  </tr>`;
}

function cause(tally: CauseTally): Html {
  return html`<h3>${sentence(causeTitle(tally))}</h3>
    ${links(tally.commits)}
    <ul>
      ${tally.examples.map((example) => html`<li>${sentence(example)}</li>`)}
    </ul>
    <p><b>Remedy:</b> ${sentence(tally.remedy)}</p>
    ${tally.configuration !== null && html`<pre>${tally.configuration}</pre>`}`;
}

// A browser opens the `details` around the target of a link.
function commitCard(one: ReplayedCommit): Html {
  const about = [
    one.sha.slice(0, 9),
    one.committedAt.slice(0, 10),
    gistOf(one),
    COVERAGE_WORDS[one.coverage],
  ];
  return html`<details class="commit ${toneOf(one)}">
    <summary>
      <b class="verdict">${verdictWords(one)}</b> ${one.subject}<small>${sentence(about.join(' · '))}</small>
    </summary>
    <div id="${one.sha}">${one.report ? cardBody(one.report) : sentence(gistOf(one))}</div>
  </details>`;
}

function cardBody(report: Report): Html {
  const { lead, rows, reasons, policy, diff } = cardOf(report);
  const facts = rows.map(({ label, lines }) => {
    const shown = label === DESTROYS ? lines : atMost(lines, MOST_LINES);
    return html`<tr>
      <th>${label}</th>
      <td>${shown.map((line) => html`<div>${sentence(line)}</div>`)}</td>
    </tr>`;
  });
  const rules = reasons.map(
    ({ rule, effect, message, remedy }) =>
      html`<li>
        <code>${rule}</code> (${EFFECTS[effect]}): ${sentence(message)}<br /><b>Remedy:</b>
        ${sentence(remedy)}
      </li>`,
  );
  const changes = atMost(diff, MOST_DIFF_LINES).map((line) => {
    const tone = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'nothing';
    return html`<span class="${tone}">${`${oneLine(line)}\n`}</span>`;
  });
  return html`<p>${sentence(lead.join(' '))}</p>
    <table>
      ${facts}
    </table>
    ${
      rules.length > 0
        ? html`<b>Policy</b>
            <ul>
              ${rules}
            </ul>`
        : html`<p><b>Policy:</b> ${sentence(policy)}</p>`
    }
    ${
      diff.length > 0 &&
      html`<details>
        <summary>Rendered diff</summary>
        <pre>${changes}</pre>
      </details>`
    }`;
}
