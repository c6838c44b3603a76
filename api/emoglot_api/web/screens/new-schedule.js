// The dialog that makes a schedule.

import { post } from "../api.js";
import { Dialog, Input, Select, Tick, useForm } from "../parts/controls.js";
import { PipelineSelect } from "../parts/jobs.js";
import { Loaded, Notes } from "../parts/layout.js";
import { ReadOptions } from "../parts/read-options.js";
import { useGet } from "../requests.js";
import { html } from "../view.js";
import { capital, moment, OWN_ZONE, ZONES } from "../words.js";
import { FORMATS } from "./download.js";

const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const HOURLY = "hourly";
const CUSTOM = "custom";
// Each but the last two is the end of a cron expression: the day, the month and the weekday.
const REPEATS = [
  ["* * *", "Every day"],
  ["* * 1-5", "Monday to Friday"],
  ...WEEKDAYS.map((day, n) => [`* * ${(n + 1) % 7}`, `Every ${day}`]),
  ["1 * *", "The first of each month"],
  [HOURLY, "Every hour"],
  [CUSTOM, "By a cron expression"],
];

function cronOf({ repeat, time, custom }) {
  if (repeat === CUSTOM) return custom;
  const [hour, minute] = time.split(":").map(Number);
  return repeat === HOURLY ? "0 * * * *" : `${minute ?? 0} ${hour} ${repeat}`;
}

export function NewSchedule({ onAdded, onClose }) {
  const corpora = useGet("corpora", { query: { limit: 1000 } }).data;
  const [form, bound] = useForm({
    pipeline: "default", repeat: REPEATS[0][0], time: "03:00", custom: "0 3 * * *", timezone: OWN_ZONE, format: "csv", options: {},
  });
  const { corpus_id = corpora?.[0]?.id, pipeline, timezone, source, options, target, format, pseudonymise, by } = form;
  const cron = cronOf(form);
  const times = useGet("schedules/times", { query: { cron, timezone }, delay: 150 });
  const folders = useGet("schedules/folders", { query: { corpus_id } }).data ?? [];
  const watch = source ? { folder: source, options } : null;
  const delivery = target ? { folder: target, format, pseudonymise, by: by ? [by] : [] } : null;
  const add = () => post("schedules", { json: { corpus_id, pipeline, cron, timezone, watch, delivery } }).then(onAdded);
  const places = [[undefined, "No folder"], ...folders];

  if (corpora?.length === 0) {
    return html`<${Dialog} title="New schedule" onClose=${onClose}><p>A schedule needs a corpus. <a href="#/">Make one first.</a></p><//>`;
  }
  return html`
    <${Dialog} title="New schedule" verb="Add the schedule" action=${add} onClose=${onClose}>
      <${Select} label="Corpus" options=${(corpora ?? []).map(({ id, name }) => [id, `${name} (${id})`])}
        value=${corpus_id} onChange=${bound("corpus_id").onChange} />
      <${PipelineSelect} ...${bound("pipeline")} />
      <div class="fields halves">
        <${Select} label="Repeats" options=${REPEATS} ...${bound("repeat")} />
        ${form.repeat === CUSTOM
          ? html`<${Input} label="Cron expression" required ...${bound("custom")} />`
          : form.repeat !== HOURLY && html`<${Input} label="At" type="time" required ...${bound("time")} />`}
        <div class="span"><${Select} label="In the time zone" options=${ZONES} ...${bound("timezone")} /></div>
      </div>
      <${Loaded} load=${times}>
        ${({ when, next_runs: [first] }) => html`<${Notes} notes=${[`${capital(when)}. The first run is on ${moment(first, timezone)}.`]} />`}
      <//>
      ${folders.length === 0
        ? html`<p class="quiet">To take in new files or deliver results by itself, a schedule needs folders. Whoever runs this service can make you some.</p>`
        : html`
          <div class="fields halves">
            <${Select} label="Take new files from" options=${places} ...${bound("source")} />
            <${Select} label="Deliver results to" options=${places} ...${bound("target")} />
            ${target && html`
              <${Select} label="Format" options=${FORMATS} ...${bound("format")} />
              <${Input} label="Report by column" placeholder="None" ...${bound("by")} />
              <div class="span"><${Tick} ...${bound("pseudonymise")}>Use pseudonyms<//></div>`}
          </div>
          ${source && html`
            <details>
              <summary>How the new files are read</summary>
              <div class="fields halves"><${ReadOptions} ...${bound("options")} /></div>
            </details>`}`}
    <//>`;
}
