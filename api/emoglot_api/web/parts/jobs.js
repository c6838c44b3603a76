// A job's state and progress, what can be done with it, and the choice of a pipeline for one.

import { post } from "../api.js";
import { useActions, useGet } from "../requests.js";
import { html } from "../view.js";
import { counted, duration, forPage, moment, number } from "../words.js";
import { Button, Select } from "./controls.js";
import { Problem } from "./layout.js";

export const isActive = (state) => state === "queued" || state === "running";
export const pollingPause = (states) => (states.some(isActive) ? 700 : 5000);

export const State = ({ state }) => html`<span class="state ${state}">${state}</span>`;

function describe(job) {
  const posts = counted(job.posts, "post");
  return [
    job.state === "done" ? posts : `${number(job.finished)} of ${posts}`,
    job.statuses.failed > 0 && `${number(job.statuses.failed)} failed`,
    `pipeline ${job.pipeline}`,
    job.waiting && `waiting: ${forPage(job.waiting)}`,
    job.seconds_left !== null && `${number(job.posts_per_second)} posts/s, ${duration(job.seconds_left)} left`,
    job.finished_at && moment(job.finished_at),
  ].filter(Boolean).join(" · ");
}

// `onChange` gets the job that now holds the work, which is a new one when failed posts are retried.
export function Progress({ job, onChange }) {
  const actions = useActions();
  let [verb, route] = isActive(job.state) ? ["Cancel", "cancel"] : ["Go on", "retry"];
  if (job.state === "done") verb = job.statuses.failed > 0 && "Retry the failed posts";
  const change = () => actions.run(async () => onChange(await post(`jobs/${job.id}/${route}`)));
  return html`
    <div class="progress">
      <div>
        <p class="quiet">${describe(job)}</p>
        ${job.state !== "done" && html`<progress aria-label="Job ${job.id}" max=${job.posts} value=${job.finished} />`}
      </div>
      ${verb && html`<${Button} off=${actions.busy} onClick=${change}>${verb}<//>`}
    </div>
    <${Problem} message=${actions.error?.message ?? job.error} />`;
}

export function PipelineSelect({ value, onChange }) {
  const pipelines = useGet("pipelines").data ?? [];
  const chosen = pipelines.find(({ name }) => name === value);
  const hint = chosen && `${chosen.translates ? "Translates, then finds" : "Finds"} ${[...chosen.labels, ...chosen.side_heads].join(", ")}`;
  return html`<${Select} label="Pipeline" hint=${hint} value=${value} options=${pipelines.map(({ name }) => name)} onChange=${onChange} />`;
}
