#pragma once

namespace remit::detail {

// An array, so that `markup` takes it as it is.
// NOLINTNEXTLINE(*-avoid-c-arrays)
inline constexpr char page_style[] = R"(
:root { color-scheme: light dark; --ink: #1d2330; --dim: #667085; --paper: #fff; --card: #f5f6f8; --line: #d5d9e0;
  --good: #2f8f5b; --bad: #cf4b3f; --odd: #b7791f; --link: #3563d4 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e7ee; --dim: #98a2b3; --paper: #14171d; --card: #1e232c; --line: #394150;
  --good: #4cb782; --bad: #ef7a6e; --odd: #dba64b; --link: #86a8ff } }
body { font: 14px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1100px; margin: 24px auto; padding: 0 20px }
h1 { font-size: 20px; margin: 0; overflow-wrap: anywhere } h2 { font-size: 15px; margin: 24px 0 6px }
p { margin: 4px 0; overflow-wrap: anywhere } a { color: inherit; text-decoration: none } .dim { color: var(--dim) }
.warning { border-left: 3px solid var(--odd); padding-left: 8px }
.good { --tone: var(--good) } .bad { --tone: var(--bad) } .odd { --tone: var(--odd) } .idle { --tone: var(--dim) }
b { color: var(--tone, inherit); font-weight: 600 }
.pane { overflow: auto; max-height: 460px } .lane.dim { position: sticky; top: 0; background: var(--paper); z-index: 1 }
 svg text { font-size: 12px; fill: var(--ink) } svg .role { fill: var(--dim); text-anchor: end; font-size: 11px }
svg rect { fill: var(--card); stroke: var(--tone) } svg .critical rect { stroke-width: 2.5 }
svg path { fill: none; stroke: var(--dim); opacity: .45 } svg path.critical { stroke: var(--link); stroke-width: 2; opacity: 1 }
.lane { display: grid; grid-template-columns: 200px 1fr 190px; gap: 10px; font-size: 12px; line-height: 18px; white-space: nowrap }
.lane:hover { background: var(--card) } .lane > span { overflow: hidden; text-overflow: ellipsis }
.lane > :last-child { text-align: right } .axis { display: flex; justify-content: space-between }
.track { position: relative; border-bottom: 1px solid var(--card) }
.track i { position: absolute; top: 4px; height: 10px; min-width: 2px; border-radius: 2px; background: var(--tone) }
details { border: 1px solid var(--line); border-radius: 6px; margin: 6px 0 } summary { padding: 5px 10px; cursor: pointer; overflow-wrap: anywhere }
details > div { border-top: 1px solid var(--line); padding: 4px 10px 8px }
pre { font: 12px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; background: var(--card); margin: 0; padding: 6px 8px; border-radius: 4px }
.header { font-weight: 600 } .hunk { color: var(--link) } .added { color: var(--good) } .removed { color: var(--bad) }
)";

} // namespace remit::detail
