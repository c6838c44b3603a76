// What sets each label's posts apart: clusters of posts, words and hashtags, each with examples.

import { Button, Day } from "../parts/controls.js";
import { Label, PostText, tint } from "../parts/posts.js";
import { html, useState } from "../view.js";
import { counted, percent } from "../words.js";

const ANY_LABEL = "(any)";
const ROWS = { cluster: "Topics", word: "Words", hashtag: "Hashtags" };

// The days to describe. Without them, the service looks for each label's highest peak.
export const peakOf = (from, to) => (from ? `${from}..${to ?? from}` : undefined);

export const PeakDays = ({ bound }) => html`
  <${Day} label="First day" ...${bound("from")} />
  ${bound("from").value && html`<${Day} label="Last day" ...${bound("to")} />`}`;

export function Themes({ found: { rows }, choices }) {
  const contrasts = Map.groupBy(rows, ({ label, group, peak }) => JSON.stringify([label, group, peak]));
  return html`
    ${rows.length > 0 && html`<h2>What sets the posts apart</h2>`}
    <ul class="items">${[...contrasts].map(([key, own]) => html`<${Contrast} key=${key} rows=${own} labels=${choices.labels} />`)}</ul>`;
}

function Contrast({ rows, labels }) {
  const [{ label, group, peak }] = rows;
  const [name, setName] = useState();
  const chosen = rows.find(({ theme }) => theme === name) ?? rows[0];
  const theme = (row) => html`
    <${Button} kind="theme" aria-pressed=${row === chosen} onClick=${() => setName(row.theme)}><bdi>${row.theme}</bdi><//>`;
  return html`
    <li style=${tint(label, labels)}>
      <h3 class="row">
        ${label === ANY_LABEL ? "All posts" : html`<${Label} label=${label} labels=${labels} />`}
        ${group && html`<bdi>${group}</bdi>`}
        ${peak && html`<span class="quiet">peak: ${peak}</span>`}
      </h3>
      ${[...Map.groupBy(rows, (row) => row.kind)].map(([kind, own]) => html`
        <div class="themes"><span class="quiet">${ROWS[kind]}</span><div class="filters">${own.map(theme)}</div></div>`)}
      <div class="examples">
        <p class="quiet">
          <b><bdi>${chosen.theme}</bdi></b> is in ${counted(chosen.texts, "text")}: ${percent(chosen.share)} of these, against ${percent(chosen.share_elsewhere)} of the others.
        </p>
        ${chosen.examples.map((text) => html`<${PostText} text=${text} />`)}
      </div>
    </li>`;
}
