// Choosing among a corpus's stored samples.

import { html } from "../view.js";
import { number } from "../words.js";
import { Tick } from "./controls.js";

export const MIN_CHECKED = 20;

export const labelled = (sample) => (sample.uploaded ? sample.posts : Math.max(0, ...sample.coders.map((coder) => coder.labelled)));

// The samples that are used until the user says otherwise.
export const usableIds = (samples, job) =>
  samples.filter((sample) => sample.job_id === job.id && labelled(sample) >= MIN_CHECKED).map(({ id }) => id);

export function SampleTicks({ legend, job, samples, value: ids, onChange }) {
  const begun = samples.filter(labelled);
  const tick = (sample) => html`
    <${Tick} value=${ids.includes(sample.id)} onChange=${(on) => onChange(on ? [...ids, sample.id] : ids.filter((id) => id !== sample.id))}>
      <bdi>${sample.name}</bdi>
      <small>${number(labelled(sample))} labelled${sample.job_id !== job.id && ", drawn from another job"}</small>
    <//>`;
  return html`
    <fieldset class="ticks span">
      <legend>${legend}</legend>
      ${begun.length ? begun.map(tick) : html`<p class="quiet">None yet. <a href="#/jobs/${job.id}/checking">Check a sample</a>.</p>`}
    </fieldset>`;
}
