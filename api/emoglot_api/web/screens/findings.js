// Shares, differences, regressions and themes: the controls of each, and what they have in common.

import { address } from "../address.js";
import { download } from "../api.js";
import { Button, OpenSelect, Select } from "../parts/controls.js";
import { Card, Empty, Loaded, Notes, Problem } from "../parts/layout.js";
import { labelOptions } from "../parts/posts.js";
import { groupsOf, Terms } from "../parts/selection.js";
import { useActions, useGet } from "../requests.js";
import { html, useState } from "../view.js";
import { forPage } from "../words.js";
import { Coefficients, Differences, Shares } from "./estimates.js";
import { Study } from "./study.js";
import { PeakDays, peakOf, Themes } from "./themes.js";

// By their routes in the API.
const KINDS = {
  shares: { name: "Shares", Shown: Shares },
  compare: { name: "Differences", Shown: Differences },
  regression: { name: "Regression", Shown: Coefficients },
  themes: { name: "Themes", Shown: Themes },
};
const TABLE = { csv: "Table (CSV)" };
const FIGURES = { pdf: "PDF", svg: "SVG", png: "PNG" };
const SIZES = [[undefined, "Default"], ["8.5cm", "One column, 8.5 cm"], ["17cm", "Full width, 17 cm"]];

export function Findings({ job, choices }) {
  const asked = address.use().query.get("show");
  const kind = Object.hasOwn(KINDS, asked) ? asked : "shares";
  return html`
    <${Study} job=${job} choices=${choices} grouped=${kind !== "regression"} corrected=${kind !== "themes"}>
      ${(study) => html`<${Question} job=${job} choices=${choices} kind=${kind} ...${study} />`}
    <//>`;
}

function Question({ job, choices, kind, query, bound, change }) {
  const regressing = kind === "regression";
  const comparing = regressing || kind === "compare";
  const label = bound("label").value ?? (regressing ? choices.labels[0] : undefined);
  const on = bound("on").value;
  const [first] = regressing ? on : bound("by").value;
  const groups = groupsOf(first, choices);
  // A group to compare with belongs to one column, and lapses with it.
  const versus = bound("versus_of").value === first ? bound("versus").value : undefined;
  const peak = peakOf(bound("from").value, bound("to").value);
  const asked = { ...query, label, ...{ compare: { versus }, regression: { versus, on }, themes: { peak } }[kind] };
  return html`
    <${Card}>
      <div class="switch" role="group" aria-label="Kind of finding">
        ${Object.entries(KINDS).map(([own, { name }]) => html`
          <${Button} aria-pressed=${own === kind} onClick=${() => change({ show: own })}>${name}<//>`)}
      </div>
      <div class="fields">
        <${Select} label="Label" options=${[...(regressing ? [] : [[undefined, "All"]]), ...labelOptions(choices.labels)]}
          value=${label} onChange=${bound("label").onChange} />
        ${regressing && html`
          <${Terms} names=${["Explained by", ...[2, 3, 4, 5, 6].map((n) => `Term ${n}`)]} choices=${choices}
            more=${choices.numbers.map((name) => [`${name}:log`, `${name}, as its logarithm`])} ...${bound("on")} />`}
        ${kind === "themes" && choices.middle_day && html`<${PeakDays} bound=${bound} />`}
        ${comparing && groups && !(regressing && choices.numbers.includes(first)) && html`
          <${OpenSelect} key=${first} label="Compared with" options=${[[undefined, regressing ? "Automatic" : "Each other"], ...groups]}
            value=${versus} onChange=${(group) => change({ versus: group, versus_of: first })} />`}
      </div>
      ${comparing && !first
        ? html`
          <${Empty} title="Choose what to compare">
            ${regressing ? "Pick one or more columns under “Explained by”." : "Pick a column or a period under “Group by”."}
          <//>`
        : html`<${Answer} key=${kind} path="jobs/${job.id}/${kind}" query=${asked} choices=${choices} Shown=${KINDS[kind].Shown} />`}
    <//>`;
}

function Answer({ path, query, choices, Shown }) {
  const load = useGet(path, { query });
  const [size, setSize] = useState();
  const actions = useActions();
  const drawable = Shown !== Themes;
  const save = (format) => actions.run(() => download(path, { query: { ...query, format, figure_size: size } }));
  return html`
    <${Loaded} load=${load} waiting="Counting…">
      ${(found) => html`
        <${Notes} kind=${found.rows.some((row) => row.method === "model") ? "warning" : ""} notes=${found.notes} />
        <${Shown} found=${found} choices=${choices} />
        <details>
          <summary>The methods paragraph</summary>
          <p class="notice methods">${forPage(found.methods)}</p>
        </details>
        <div class="saving">
          ${drawable && html`<${OpenSelect} label="Figure size" options=${SIZES} value=${size} onChange=${setSize} />`}
          <div class="row" role="group" aria-label="Download">
            ${Object.entries(drawable ? { ...TABLE, ...FIGURES } : TABLE).map(([format, name]) => html`<${Button} off=${actions.busy || load.stale} onClick=${() => save(format)}>${name}<//>`)}
          </div>
        </div>
        <${Problem} error=${actions.error} />`}
    <//>`;
}
