// Schedules, and how their runs went.

import { post, remove } from "../api.js";
import { Button, Destroy } from "../parts/controls.js";
import { State } from "../parts/jobs.js";
import { Card, Empty, Loaded, Notes, Problem, Screen } from "../parts/layout.js";
import { useActions, useGet } from "../requests.js";
import { html, useState } from "../view.js";
import { capital, forPage, moment } from "../words.js";
import { NewSchedule } from "./new-schedule.js";

const isUnderWay = (run) => run && !run.finished_at;

export function Schedules() {
  const load = useGet("schedules", { every: (all) => (all.some(({ last_run }) => isUnderWay(last_run)) ? 700 : 5000) });
  const [adding, setAdding] = useState(false);
  const add = html`<${Button} kind="primary" onClick=${() => setAdding(true)}>New schedule<//>`;
  return html`
    <${Screen} title="Schedules" actions=${add}>
      <${Loaded} load=${load}>
        ${(all) => all.length
          ? all.map((schedule) => html`<${Schedule} key=${schedule.id} schedule=${schedule} onChange=${load.reload} />`)
          : html`
            <${Card}>
              <${Empty} title="No schedules yet">
                A schedule keeps a growing corpus labelled. It can take in new files from a folder, and leave a fresh export and report in another.
              <//>
            <//>`}
      <//>
      ${adding && html`<${NewSchedule} onAdded=${load.reload} onClose=${() => setAdding(false)} />`}
    <//>`;
}

function Schedule({ schedule, onChange }) {
  const { id, corpus_id, watch, delivery, health, last_run: last } = schedule;
  const corpus = useGet(`corpora/${corpus_id}`).data;
  const [showingRuns, setShowingRuns] = useState(false);
  const actions = useActions();
  const runNow = () => actions.run(() => post(`schedules/${id}/run`).then(onChange));
  const facts = {
    "Next run": moment(schedule.next_run_at, schedule.timezone),
    Pipeline: schedule.pipeline,
    "Takes files from": watch?.folder,
    "Delivers to": delivery && `${delivery.folder}, as ${delivery.format}${delivery.pseudonymise ? " with pseudonyms" : ""}`,
  };
  return html`
    <article class="card">
      <div class="card-head">
        <div>
          <div class="row">
            <h2><a class="name" href="#/corpora/${corpus_id}"><bdi>${corpus?.name ?? "…"}</bdi></a></h2>
            ${health === "late" && html`<span class="state warning">late</span>`}
          </div>
          <p>${capital(schedule.when)}</p>
        </div>
        <div class="row">
          <${Button} off=${actions.busy || isUnderWay(last)} onClick=${runNow}>Run now<//>
          <${Destroy} verb="Remove" what="this schedule" action=${() => remove(`schedules/${id}`).then(onChange)}>
            The corpus, its jobs and the files already delivered stay.
          <//>
        </div>
      </div>
      <dl class="fields pairs">
        ${Object.entries(facts).map(([name, fact]) => fact && html`<div><dt>${name}</dt><dd>${fact}</dd></div>`)}
      </dl>
      <${Problem} error=${actions.error} />
      ${last && html`
        <ul class="items runs"><${Run} run=${last} zone=${schedule.timezone} /></ul>
        <details onToggle=${(event) => setShowingRuns(event.target.open)}>
          <summary>Earlier runs</summary>
          ${showingRuns && html`<${EarlierRuns} key=${last.id} schedule=${schedule} />`}
        </details>`}
    </article>`;
}

function EarlierRuns({ schedule }) {
  return html`
    <${Loaded} load=${useGet(`schedules/${schedule.id}/runs`)}>
      ${([, ...runs]) => runs.length
        ? html`<ul class="items">${runs.map((run) => html`<${Run} run=${run} zone=${schedule.timezone} />`)}</ul>`
        : html`<p class="quiet">There were none.</p>`}
    <//>`;
}

function Run({ run, zone }) {
  const failed = run.state === "failed";
  return html`
    <li>
      <div class="row">
        <${State} state=${run.state} />
        <span class="quiet">${moment(run.started_at, zone)}</span>
        ${run.job_id && html`<a href="#/jobs/${run.job_id}">Job ${run.job_id}</a>`}
      </div>
      ${!failed && html`<p>${forPage(run.note)}</p>`}
      <${Notes} kind="problem" notes=${[...(failed ? [run.note] : []), ...run.problems]} />
      <${Notes} kind="warning" notes=${run.waiting && [`Waiting: ${run.waiting}`]} />
      <${Notes} notes=${[...run.notes, ...run.delivered.map((file) => `Wrote ${file}`)]} />
    </li>`;
}
