import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';

type HtmlExtension = ReturnType<typeof gfmHtml>;
type Handler = NonNullable<NonNullable<HtmlExtension['exit']>['htmlText']>;

const PAIRED_TAGS = ['details', 'summary', 'sub', 'sup', 'b', 'strong', 'i', 'em', 'code', 'kbd'];
const KEPT_TAG = new RegExp(`&lt;(/?(?:${PAIRED_TAGS.join('|')})|details open|br ?/?)&gt;`, 'gi');
const COMMENT = /&lt;!--[^]*?(?:--&gt;|$)/g;
const ENTITY = /&amp;(#?\w+;)/g;

const startRawHtml: Handler = function () {
  this.buffer();
};

/** Raw HTML arrives escaped. Only tags without attributes are turned back, so the rest stays text. */
const finishRawHtml: Handler = function () {
  this.raw(this.resume().replace(COMMENT, '').replace(KEPT_TAG, '<$1>').replace(ENTITY, '&$1'));
};

const harmlessHtml: HtmlExtension = {
  enter: { htmlFlow: startRawHtml, htmlText: startRawHtml },
  exit: { htmlFlow: finishRawHtml, htmlText: finishRawHtml },
};

/** Markdown as GitHub shows it in a comment. */
export function renderMarkdown(markdown: string): string {
  const rendered = micromark(markdown.replaceAll('\r\n', '\n'), {
    extensions: [gfm()],
    htmlExtensions: [gfmHtml(), harmlessHtml],
  });
  return closeOpenTags(colourDiffs(keepLineBreaks(titleAlerts(rendered))));
}

function titleAlerts(html: string): string {
  return html.replace(
    /<blockquote>\n<p>\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]\n?/g,
    (_, kind: string) => `<blockquote class="alert ${kind.toLowerCase()}"><h4>${kind.toLowerCase()}</h4><p>`,
  );
}

/** In a comment, unlike in a file, every line break in a paragraph is kept. */
function keepLineBreaks(html: string): string {
  return html.replace(/<p>[^]*?<\/p>/g, (paragraph) => paragraph.replace(/(?:<br \/>)?\n/g, '<br>'));
}

function colourDiffs(html: string): string {
  return html.replace(/(?<=<code class="language-diff">)[^<]*/g, (code) =>
    code
      .replace(/^\+.*/gm, '<span class="added">$&</span>')
      .replace(/^-.*/gm, '<span class="removed">$&</span>'),
  );
}

/** A tag left open would otherwise restyle the rest of the page. */
function closeOpenTags(html: string): string {
  const closers = PAIRED_TAGS.map((name) => {
    let depth = 0;
    for (const [, closing] of html.matchAll(new RegExp(`<(/?)${name}[ >]`, 'gi'))) {
      depth = closing ? Math.max(0, depth - 1) : depth + 1;
    }
    return `</${name}>`.repeat(depth);
  });
  return html + closers.join('');
}
