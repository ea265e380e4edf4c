import { type ChartFiles, templatesOf, textOf, valuesIn } from './chart-content.ts';

/** How a real install or upgrade differs from `helm template`. */
export interface HelmAction {
  isUpgrade: boolean;
  includesCrds: boolean;
  /** The chart's version ends in the commit, so it is another at each merge. */
  variesVersion: boolean;
}

/** What of a chart makes it render otherwise for some action. */
export interface ChartTraits {
  readsAction: boolean;
  readsVersion: boolean;
  /** The names of the definitions in its `crds/`, which are no part of a release. */
  crds: string[];
  /** It reads the cluster, usually to keep a value that it once made up. */
  looksUp: boolean;
}

const CRD_NAME = /(?<=\bname"?: ?["']?)[a-z\d-]+(?:\.[a-z\d-]+){2,}/g;
const REVISION = /[$\w.]*\.Release\.Revision\b/g;

export function traitsOf(chart: ChartFiles): ChartTraits {
  const templates = templatesOf(chart);
  return {
    readsAction: /\.Release\.(?:IsUpgrade|IsInstall|Revision)\b/.test(templates),
    readsVersion: /\.Chart\.Version\b/.test(templates),
    crds: [...chart.keys()]
      .filter((path) => /^(?:charts\/[^/]+\/)*crds\//.test(path))
      .flatMap((path) => textOf(chart, path).match(CRD_NAME) ?? []),
    looksUp: /\{\{[^}]*\blookup\b/.test(templates),
  };
}

/** Whether two upgrades in a row render it differently. */
export function variesBetweenUpgrades(chart: ChartFiles, action: HelmAction | undefined): boolean {
  return (
    action?.isUpgrade === true && (action.variesVersion || templatesOf(chart).includes('.Release.Revision'))
  );
}

/** The chart as one upgrade sees it. `helm template` has no flag for the revision, so it goes into the templates. */
export function atRevision(chart: ChartFiles, { variesVersion }: HelmAction, revision: number): ChartFiles {
  const files = new Map(chart);
  for (const path of chart.keys()) {
    const text = /(?:^|\/)templates\//.test(path) ? textOf(chart, path) : '';
    if (text.includes('.Release.Revision'))
      files.set(
        path,
        Buffer.from(text.replace(/\{\{[^}]*/g, (action) => action.replace(REVISION, `${revision}`))),
      );
  }
  if (!variesVersion) return files;
  const metadata = valuesIn(textOf(chart, 'Chart.yaml'), 'Chart.yaml');
  const written = typeof metadata.version === 'object' ? '' : String(metadata.version);
  const version = `${written.split('+')[0]}+${`${revision}a`.repeat(6)}`;
  return files.set('Chart.yaml', Buffer.from(JSON.stringify({ ...metadata, version })));
}
