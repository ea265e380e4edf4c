import { Html } from './html.ts';

export const STYLE = new Html(`
:root { color-scheme: light dark; --page: light-dark(#fff, #0d1117); --panel: light-dark(#f6f8fa, #161b22);
  --text: light-dark(#1f2328, #e6edf3); --quiet: light-dark(#59636e, #9198a1); --line: light-dark(#d1d9e0, #3d444d) }
.allow, .whole, .added { --tone: light-dark(#1a7f37, #3fb950) }
.needs-approval, .partial { --tone: light-dark(#9a6700, #d29922) }
.refuse, .failed, .removed { --tone: light-dark(#cf222e, #f85149) }
.excused { --tone: light-dark(#0969da, #4493f8) }
.nothing { --tone: var(--quiet) }
* { box-sizing: border-box }
body { max-width: 68rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.6rem }
h2 { margin: 2rem 0 .6rem; font-size: 1.15rem }
h3 { margin: 1rem 0 .3rem; font-size: 1rem }
p, ul { margin: .4rem 0 }
a { color: light-dark(#0969da, #4493f8); text-decoration: none }
small, figcaption { color: var(--quiet); font-size: .87rem }
code, pre { font: .87em ui-monospace, monospace; background: var(--panel); border-radius: 5px }
code { padding: .1em .3em }
pre { padding: .7rem; white-space: pre-wrap; line-height: 1.5 }
pre span { color: var(--tone, inherit) }
table { width: 100%; border-collapse: collapse; margin: .5rem 0 }
th, td { padding: .35rem .7rem .35rem 0; border-top: 1px solid var(--line); text-align: left; vertical-align: top }
th { width: 1%; white-space: nowrap }
.headline { font-size: 1.15rem }
.shares { display: grid; grid-template-columns: repeat(auto-fit, minmax(17rem, 1fr)); gap: 0 2rem }
.share { display: flex; gap: 2px; height: .9rem; margin-bottom: .4rem; border-radius: 5px; overflow: hidden }
.share i, .key i { background: var(--tone) }
.key i { display: inline-block; width: .7rem; height: .7rem; margin-right: .4rem; border-radius: 2px }
figure { margin: 0 }
svg { display: block; width: 100%; height: 9rem; border-bottom: 1px solid var(--line) }
rect { fill: var(--tone) }
svg a:hover { opacity: .7 }
.axis { display: flex; justify-content: space-between }
.commit { margin: .4rem 0; border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px }
summary { cursor: pointer }
.commit > summary { padding: .5rem .8rem }
.commit > summary small { display: block }
.commit > div { padding: 0 .8rem .8rem; scroll-margin-top: 5rem }
.verdict { color: var(--tone) }
`);
