// Teaching the pipeline from people's labels, and labelling the corpus again with the result.

import { go } from "../address.js";
import { post, remove } from "../api.js";
import { Button, Destroy, FileDrop, Form, Input, Pager, Tick, useForm } from "../parts/controls.js";
import { pollingPause, State } from "../parts/jobs.js";
import { Card, Empty, Loaded, Notes, Problem, Table } from "../parts/layout.js";
import { SampleTicks, usableIds } from "../parts/samples.js";
import { useActions, useGet, usePages } from "../requests.js";
import { html } from "../view.js";
import { counted, forPage, moment, number } from "../words.js";

const OUTCOMES = { adapted: "Improved", kept: "Kept as it was", learned: "Learned", left_out: "Left out" };

export function Adapting({ job }) {
  const pages = usePages("adaptations", {}, (all) => pollingPause(all.map(({ state }) => state)));
  const samples = useGet(`corpora/${job.corpus_id}/samples`);
  return html`
    <div class="split">
      <${Loaded} load=${samples}>${(all) => html`<${Order} job=${job} samples=${all} onStarted=${pages.reload} />`}<//>
      <${Card} title="Your adapted pipelines" hint="Only you can use them, on any of your corpora.">
        <${Loaded} load=${pages}>
          ${(all) => all.length
            ? html`<ul class="items">${all.map((own) => html`<${Adaptation} key=${own.id} adaptation=${own} job=${job} onChange=${pages.reload} />`)}</ul>`
            : html`
              <${Empty} title="None yet">
                Adapting fits the pipeline to your own labels, and keeps as it was any label that it cannot improve. About 300 labelled posts bring a clear gain.
              <//>`}
        <//>
        <${Pager} back=${pages.newer} forward=${pages.older} />
      <//>
    </div>`;
}

function Order({ job, samples, onStarted }) {
  const [form, bound] = useForm({ name: "", sample: usableIds(samples, job), files: [] });
  const { files, name, sample, model_labelled, text_column, label_column, labels } = form;
  // An adapted pipeline is not adapted again.
  const query = { name, sample, language: job.language, pipeline: job.pipeline.includes("/") ? "default" : job.pipeline };
  const ofFiles = {
    model_labelled,
    text_column: text_column || undefined,
    label_column: label_column || undefined,
    labels: labels?.split(",").map((label) => label.trim()).filter(Boolean),
  };
  const actions = useActions();
  const start = () => post("adaptations", files.length ? { query: { ...query, ...ofFiles }, files } : { query }).then(onStarted);
  return html`
    <${Form} class="card side" onSubmit=${() => actions.run(start)}>
      <${Input} label="Name of the new pipeline" required maxlength="100" pattern="[\\p{L}\\p{N}_.\\-]+" hint="Letters, digits, dots and dashes" ...${bound("name")} />
      <${SampleTicks} legend="Learn from" job=${job} samples=${samples} ...${bound("sample")} />
      <div class="filters">
        ${files.map((file) => html`
          <${Button} kind="chip" aria-label="Remove ${file.name}" onClick=${() => bound("files").onChange(files.filter((other) => other !== file))}>${file.name}<//>`)}
        <${FileDrop} key="add" kind="button subtle" onFiles=${(more) => bound("files").onChange([...files, ...more])}>Add labelled files<//>
      </div>
      ${files.length > 0 && html`
        <${Input} label="Text column" placeholder="Automatic" ...${bound("text_column")} />
        <${Input} label="Label column" placeholder="Automatic" hint="If one column holds the labels' names" ...${bound("label_column")} />
        <${Input} label="Labels" placeholder="All" hint="With commas between them" ...${bound("labels")} />
        <${Tick} ...${bound("model_labelled")}>A language model made these labels<//>`}
      <${Problem} error=${actions.error} />
      <${Button} submit kind="primary" off=${actions.busy || !(sample.length || files.length)}>Adapt ${query.pipeline}<//>
    <//>`;
}

function Adaptation({ adaptation, job, onChange }) {
  const { id, pipeline, state, labels, left_out } = adaptation;
  const actions = useActions();
  const relabel = async () => go(`/jobs/${(await post("jobs", { json: { corpus_id: job.corpus_id, pipeline, language: job.language } })).id}`);
  const score = (f1) => (f1 === null ? "–" : (100 * f1).toFixed(0));
  const rows = labels.map((own) => ({
    cells: [
      html`<b>${own.label}</b> <span class="quiet">${OUTCOMES[own.outcome]}${own.note && `: ${forPage(own.note)}`}</span>`,
      number(own.posts),
      score(own.f1_before),
      score(own.f1_after),
    ],
  }));
  // A post has a row for each of its coders.
  const source = `${adaptation.base}, adapted with ${counted(adaptation.posts, adaptation.model_labelled ? "model-labelled row" : "labelled row")}`;
  return html`
    <li class="sample">
      <div class="card-head">
        <div>
          <div class="row"><h3>${pipeline}</h3><${State} state=${state} /></div>
          <p class="quiet">${source} · ${moment(adaptation.created_at)}</p>
        </div>
        <div class="row">
          ${state === "done" && html`<${Button} off=${actions.busy} onClick=${() => actions.run(relabel)}>Label this corpus with it<//>`}
          <${Destroy} what=${pipeline} action=${() => remove(`adaptations/${id}`).then(onChange)}>The jobs that used it stay.<//>
        </div>
      </div>
      <${Problem} message=${actions.error?.message ?? adaptation.error} />
      ${rows.length > 0 && html`<${Table} name="What changed" headings=${["Label", "#Posts", "#F1 before", "#F1 after"]} rows=${rows} />`}
      <${Notes} notes=${Object.entries(left_out).map(([why, posts]) => `Left out, ${why}: ${counted(posts, "post")}`)} />
    </li>`;
}
