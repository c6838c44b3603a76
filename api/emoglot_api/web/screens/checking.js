// A corpus's samples: who has labelled how much, and how the model and the coders agree.

import { go, link } from "../address.js";
import { api, download, post, remove } from "../api.js";
import { Button, Destroy, Dialog, FileDrop, Input } from "../parts/controls.js";
import { Card, Empty, Loaded, Problem, Table } from "../parts/layout.js";
import { Label } from "../parts/posts.js";
import { labelled, usableIds } from "../parts/samples.js";
import { useActions, useGet, useLoad } from "../requests.js";
import { html, useState } from "../view.js";
import { counted, moment, number } from "../words.js";
import { NewSample } from "./new-sample.js";

export function Checking({ job, choices, me }) {
  const load = useGet(`corpora/${job.corpus_id}/samples`, { every: () => 5000 });
  const [drawing, setDrawing] = useState(false);
  const actions = useActions();
  const upload = (files) => actions.run(() => post(`jobs/${job.id}/sheets`, { files }).then(load.reload));
  if (drawing) {
    const close = () => {
      setDrawing(false);
      load.reload();
    };
    return html`<${NewSample} job=${job} choices=${choices} earlier=${load.data ?? []} onClose=${close} />`;
  }
  const begin = html`
    <${FileDrop} kind="button" onFiles=${upload}>${actions.busy ? "Reading…" : "Upload a sheet"}<//>
    <${Button} kind="primary" onClick=${() => setDrawing(true)}>Draw a sample<//>`;
  return html`
    <${Card} title="Samples" hint="People label a random sample, and their labels correct the model's shares." actions=${begin}>
      <${Problem} error=${actions.error} />
      <${Loaded} load=${load}>
        ${(samples) => samples.length
          ? html`<ul class="items">${samples.map((sample) => html`<${Sample} key=${sample.id} sample=${sample} job=${job} me=${me} onChange=${load.reload} />`)}</ul>`
          : html`<${Empty} title="Nothing is checked yet">Until then, every finding carries the model's errors. About 80 posts for each group that you compare are enough.<//>`}
      <//>
    <//>
    ${load.data && usableIds(load.data, job).length > 0 && html`<${Agreement} job=${job} choices=${choices} samples=${load.data} />`}`;
}

function Sample({ sample, job, me, onChange }) {
  const actions = useActions();
  const [name, setName] = useState(null);
  const addCoder = (name) => post(`samples/${sample.id}/coders`, { json: { name } });
  const codeAsMe = () => actions.run(async () => go(`/coders/${(await addCoder(me.owner)).id}`, { job: job.id }));
  const facts = [
    sample.uploaded ? `A sheet with ${counted(sample.posts, "labelled post")}` : counted(sample.posts, "post"),
    sample.job_id !== job.id && (sample.job_id ? `from job ${sample.job_id}` : "from a deleted job"),
    moment(sample.created_at),
  ];
  return html`
    <li class="sample">
      <div class="card-head">
        <div><h3><bdi>${sample.name}</bdi></h3><p class="quiet">${facts.filter(Boolean).join(" · ")}</p></div>
        <div class="row">
          ${!sample.uploaded && me && !sample.coders.some(({ name }) => name === me.owner) && html`
            <${Button} onClick=${codeAsMe}>Label it myself<//>`}
          ${!sample.uploaded && html`<${Button} kind="subtle" onClick=${() => setName("")}>Add a coder<//>`}
          <${Button} kind="subtle" onClick=${() => actions.run(() => download(`samples/${sample.id}/sheet`))}>
            ${sample.uploaded ? "Download" : "Get a sheet"}
          <//>
          <${Destroy} what=${sample.name} action=${() => remove(`samples/${sample.id}`).then(onChange)}>
            The labels of ${counted(labelled(sample), "post")} are deleted for good.
          <//>
        </div>
      </div>
      ${sample.coders.map((coder) => html`
        <${Coder} key=${coder.id} coder=${coder} sample=${sample} job=${job} isMe=${coder.name === me?.owner} actions=${actions} onChange=${onChange} />`)}
      <${Problem} error=${actions.error} />
      ${name !== null && html`
        <${Dialog} title="Add a coder" verb="Add" action=${() => addCoder(name.trim()).then(onChange)} onClose=${() => setName(null)}>
          <${Input} label="Name" hint="Each coder labels the same posts, and sees neither the model's labels nor the others'."
            required maxlength="100" value=${name} onChange=${setName} />
        <//>`}
    </li>`;
}

function Coder({ coder, sample, job, isMe, actions, onChange }) {
  const [url, setUrl] = useState(null);
  const [replacing, setReplacing] = useState(false);
  const path = `coders/${coder.id}`;
  async function invite() {
    setUrl(new URL(link(`/${path}`, await post(`${path}/key`)), location).href);
    onChange();
  }
  const verb = coder.labelled === sample.posts ? "Review" : coder.labelled ? "Go on labelling" : "Start labelling";
  return html`
    <div class="coder" role="group" aria-label=${coder.name}>
      <div>
        <div class="row apart"><b><bdi>${coder.name}</bdi></b><span class="quiet">${number(coder.labelled)} of ${number(sample.posts)}</span></div>
        <progress aria-label="Labelled" max=${sample.posts} value=${coder.labelled} />
      </div>
      <div class="row">
        ${isMe
          ? html`<a class="button" href=${link(`/${path}`, { job: job.id })}>${verb}</a>`
          : html`<${Button} onClick=${() => (coder.invited ? setReplacing(true) : actions.run(invite))}>${coder.invited ? "New link" : "Get their link"}<//>`}
        <${Button} kind="subtle" off=${!coder.labelled} onClick=${() => actions.run(() => download(`${path}/sheet`))}>Download<//>
        <${Destroy} verb="Remove" what=${coder.name} action=${() => remove(path).then(onChange)}>
          Their labels of ${counted(coder.labelled, "post")} are deleted for good.
        <//>
      </div>
      ${replacing && html`
        <${Dialog} title="Make a new link?" verb="Make it" action=${invite} onClose=${() => setReplacing(false)}>
          <p>The earlier link stops working. The labels stay.</p>
        <//>`}
      ${url && !replacing && html`
        <${Dialog} title="The link for ${coder.name}" onClose=${() => setUrl(null)}>
          <${Input} label="Link" hint="Whoever has it can read this sample's texts and label them, and nothing else. Copy it now: it is shown only once."
            readonly value=${url} onFocus=${({ target }) => target.select()} />
        <//>`}
    </div>`;
}

function Agreement({ job, choices, samples }) {
  const load = useLoad((signal) => api(`jobs/${job.id}/shares`, { query: { sample: usableIds(samples, job) }, signal }), [samples]);
  const rate = (share) => (share ? `${Math.round(100 * share[0])}%` : "–");
  const alpha = (value) => value?.toFixed(2) ?? "–";
  function table({ agreement }) {
    const several = agreement.some(({ shared }) => shared);
    const rows = agreement.map((own) => ({
      key: own.label,
      cells: [
        html`<${Label} label=${own.label} labels=${choices.labels} />`,
        `${number(own.marked)} of ${number(own.checked)}`,
        rate(own.precision),
        rate(own.recall),
        ...(several ? [alpha(own.coders_alpha), alpha(own.model_alpha)] : []),
      ],
    }));
    const headings = ["Label", "#Marked", "#Precision", "#Recall", ...(several ? ["#Coders' alpha", "#Model's alpha"] : [])];
    return html`
      <${Table} name="Agreement" headings=${headings} rows=${rows} />
      <p class="quiet">
        Precision is how often the model's label was right, and recall how many of the marked posts it found.
        ${several && " Alpha is Krippendorff's, among the coders and between the model and a coder. Where coders differ the majority decides, and a tie counts as a half."}
      </p>`;
  }
  return html`
    <${Card} title="How the model did" actions=${html`<a class="button" href="#/jobs/${job.id}/findings">See the corrected findings</a>`}>
      <${Loaded} load=${load} waiting="Comparing the labels…">${table}<//>
    <//>`;
}
