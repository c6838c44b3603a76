// Drawing a sample, with a forecast of the intervals that it will give.

import { post } from "../api.js";
import { Button, Dialog, Input, Tick, useForm } from "../parts/controls.js";
import { Card, Loaded, Notes, Problem, Table } from "../parts/layout.js";
import { Counting, Filters, selectionQuery, Terms } from "../parts/selection.js";
import { useActions, useGet } from "../requests.js";
import { html, useEffect, useRef, useState } from "../view.js";
import { capital, number } from "../words.js";

const TYPING_MS = 300;
const LISTED_GROUPS = 40;

export function NewSample({ job, choices, earlier, onClose }) {
  // Another seed gives other posts than the earlier samples have.
  const seed = Math.max(0, ...earlier.map(({ id }) => id));
  const names = Array.from({ length: earlier.length + 1 }, (_, n) => `Sample ${n + 1}`);
  const free = names.find((name) => earlier.every((sample) => sample.name !== name));
  const [form, bound] = useForm({ name: free, n: "300", by: [], where: [], further: [], own: {} });
  const first = useRef();
  useEffect(() => first.current.focus(), []);
  const query = selectionQuery(form);
  const n = Math.min(10_000, Math.max(1, Math.round(form.n) || 1));
  const forecast = useGet(`jobs/${job.id}/sample`, { query: { ...query, n, seed, format: "json" }, delay: TYPING_MS });
  const actions = useActions();
  const { name, further, own } = form;
  const draw = () => actions.run(() => post(`jobs/${job.id}/samples`, { query, json: { name, n, seed, further, own } }).then(onClose));
  return html`
    <div class="split">
      <div class="card side">
        <div class="fields">
          <${Input} label="Name" ref=${first} maxlength="200" ...${bound("name")} />
          <${Input} label="Posts" type="number" min="1" max="10000" ...${bound("n")} />
          <${Terms} names=${["Draw within", "And within"]} choices=${choices} ...${bound("by")} />
          <${Filters} choices=${choices} ...${bound("where")} />
          <${Coded} offered=${Object.keys(forecast.data?.further ?? {})} further=${bound("further")} own=${bound("own")} />
          <${Counting} choices=${choices} bound=${bound} />
        </div>
      </div>
      <${Card} title="What the sample will tell" hint="Each corrected share will be within about this margin, or less if the model is good.">
        <${Loaded} load=${forecast} waiting="Drawing…">${(sample) => html`<${Forecast} sample=${sample} />`}<//>
        <${Problem} error=${actions.error} />
        <div class="row">
          <${Button} kind="primary" off=${forecast.stale || forecast.error || actions.busy || !name} onClick=${draw}>Draw the sample<//>
          <${Button} kind="subtle" onClick=${onClose}>Cancel<//>
        </div>
      <//>
    </div>`;
}

function Forecast({ sample: { outlook, notes } }) {
  const rows = outlook.slice(0, LISTED_GROUPS).map(({ group, posts, drawn, margins }) => ({
    cells: [
      html`<bdi>${group === "all" ? "All posts" : group}</bdi>`,
      number(posts),
      number(drawn),
      `±${(100 * Math.max(...Object.values(margins))).toFixed(1)} points`,
    ],
  }));
  const more = outlook.length > LISTED_GROUPS ? [`${number(outlook.length - LISTED_GROUPS)} more groups are not listed.`] : [];
  return html`
    <${Table} name="Forecast" headings=${["Group", "#Posts", "#Drawn", "#Margin"]} rows=${rows} />
    <${Notes} notes=${[...more, ...notes]} />`;
}

// What is coded beside the emotions: some of the pipeline's other labels, and the user's own.
function Coded({ offered, further, own }) {
  const [added, setAdded] = useState(null);
  const toggle = (name) => (on) => further.onChange(on ? [...further.value, name] : further.value.filter((other) => other !== name));
  const drop = (name) => own.onChange(Object.fromEntries(Object.entries(own.value).filter(([other]) => other !== name)));
  const add = async () => own.onChange({ ...own.value, [added.name.trim()]: added.meaning });
  return html`
    <fieldset class="ticks span">
      <legend>Further labels</legend>
      ${offered.map((name) => html`<${Tick} value=${further.value.includes(name)} onChange=${toggle(name)}>${capital(name)}<//>`)}
      <div class="filters">
        ${Object.keys(own.value).map((name) => html`
          <${Button} kind="chip" aria-label="Remove the label ${name}" onClick=${() => drop(name)}>${name}<//>`)}
        <${Button} key="add" kind="subtle" onClick=${() => setAdded({})}>Add a label of your own<//>
      </div>
      ${added && html`
        <${Dialog} title="A label of your own" verb="Add" action=${add} onClose=${() => setAdded(null)}>
          <${Input} label="Label" hint="Adapting can teach it to the pipeline." required maxlength="40"
            value=${added.name} onChange=${(name) => setAdded({ ...added, name })} />
          <${Input} label="What it means" required maxlength="1000" value=${added.meaning} onChange=${(meaning) => setAdded({ ...added, meaning })} />
        <//>`}
    </fieldset>`;
}
