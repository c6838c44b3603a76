// A job's results as a file.

import { api, download, save } from "../api.js";
import { Button, Tick } from "../parts/controls.js";
import { Card, Notes, Problem, Waiting } from "../parts/layout.js";
import { useActions } from "../requests.js";
import { html, useState } from "../view.js";
import { number } from "../words.js";

export const FORMATS = [
  ["csv", "CSV", "For any program"],
  ["xlsx", "Excel", "For reading and sorting by hand"],
  ["parquet", "Parquet", "Small and quick, for R and Python"],
  ["dta", "Stata", "With a 0 or 1 for each label"],
  ["sav", "SPSS", "With a 0 or 1 for each label"],
  ["jsonl", "JSON lines", "Keeps nested fields"],
];

export function Download({ job }) {
  const [pseudonymise, setPseudonymise] = useState(false);
  const actions = useActions();
  const results = (format) => download(`jobs/${job.id}/export`, { query: { format, pseudonymise, partial: true } });
  async function provenance() {
    save(new Blob([JSON.stringify(await api(`jobs/${job.id}/provenance`), null, 2)]), `job-${job.id}.provenance.json`);
  }
  const offer = (name, use, action) => html`
    <${Button} kind="offer" off=${actions.busy} onClick=${() => actions.run(action)}><b>${name}</b> <small>${use}</small><//>`;
  return html`
    <${Card} title="Download the results" hint="One row a post, in the corpus's order, with its own columns, its labels and their scores.">
      ${job.state !== "done" && html`
        <${Notes} kind="warning" notes=${[`The job is not done, so the file holds only ${number(job.finished)} of ${number(job.posts)} posts.`]} />`}
      <${Tick} value=${pseudonymise} onChange=${setPseudonymise}>
        Use pseudonyms <small>Replaces ids, authors, mentions and links, and leaves out columns that could name someone.</small>
      <//>
      <div class="fields">
        ${FORMATS.map(([format, name, use]) => offer(name, use, () => results(format)))}
        ${!pseudonymise && offer("Provenance", "Versions, models and inputs", provenance)}
      </div>
      ${actions.busy && html`<${Waiting}>Writing the file…<//>`}
      <${Problem} error=${actions.error} />
      <div role="status"><${Notes} notes=${actions.result} /></div>
    <//>`;
}
