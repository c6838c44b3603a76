// One corpus: its jobs, and how its files were read.

import { go } from "../address.js";
import { api, post, remove } from "../api.js";
import { Button, Destroy, Dialog, FileDrop, Input, Pager } from "../parts/controls.js";
import { PipelineSelect, pollingPause, Progress, State } from "../parts/jobs.js";
import { Card, Empty, Loaded, Notes, Screen } from "../parts/layout.js";
import { FirstPosts } from "../parts/posts.js";
import { useGet, useLoad, usePages } from "../requests.js";
import { html, useState } from "../view.js";
import { counted } from "../words.js";
import { Reading, useChosenFiles } from "./reading.js";

export function Corpus({ id }) {
  const load = useGet(`corpora/${id}`, { every: () => 5000 });
  const { files, choose, close } = useChosenFiles();
  const leaveReading = () => {
    close();
    load.reload();
  };
  return html`
    <${Loaded} load=${load}>
      ${(corpus) => files
        ? html`<${Reading} files=${files} corpus=${corpus} onClose=${leaveReading} />`
        : html`<${Overview} corpus=${corpus} onFiles=${choose} onChange=${load.reload} />`}
    <//>`;
}

function Overview({ corpus, onFiles, onChange }) {
  const path = `corpora/${corpus.id}`;
  const [name, setName] = useState(null);
  const reading = useLoad(
    (signal) => Promise.all([api(`${path}/reading`, { signal }), api(`${path}/posts`, { query: { limit: 5 }, signal })]),
    [corpus.posts],
  );
  const actions = html`
    <${FileDrop} kind="button" onFiles=${onFiles}>Add posts<//>
    <${Button} kind="subtle" onClick=${() => setName(corpus.name)}>Rename<//>
    <${Destroy} what="this corpus" action=${() => remove(path).then(() => go("/"))}>
      Its ${counted(corpus.posts, "post")}, its jobs and schedules, and all that its coders have labelled are deleted for good.
    <//>`;
  return html`
    <${Screen} title=${corpus.name} trail=${[["Corpora", "#/"]]} actions=${actions}
      beside=${html`<span class="quiet">${counted(corpus.posts, "post")}</span>`}>
      <${Notes} kind="problem" notes=${reading.data?.[0].problems} />
      <${Jobs} corpus=${corpus} />
      <${Card} title="How the posts were read">
        <${Loaded} load=${reading}>
          ${([{ notes }, posts]) => posts.length
            ? html`<${FirstPosts} posts=${posts} /><${Notes} notes=${notes} />`
            : html`<${Empty} title="No posts yet">An upload may still be under way. If it broke off, add the files again.<//>`}
        <//>
      <//>
      ${name !== null && html`
        <${Dialog} title="Rename the corpus" verb="Rename" onClose=${() => setName(null)}
          action=${() => api(path, { method: "PATCH", json: { name } }).then(onChange)}>
          <${Input} label="Name" required maxlength="200" value=${name} onChange=${setName} />
        <//>`}
    <//>`;
}

function Jobs({ corpus }) {
  const pages = usePages("jobs", { corpus_id: corpus.id }, (jobs) => pollingPause(jobs.map((job) => job.state)));
  const [order, setOrder] = useState(null);
  const submit = async () => go(`/jobs/${(await post("jobs", { json: { corpus_id: corpus.id, ...order } })).id}`);
  const item = (job) => html`
    <li key=${job.id}>
      <div class="row"><a class="name" href="#/jobs/${job.id}">Job ${job.id}</a><${State} state=${job.state} /></div>
      <${Progress} job=${job} onChange=${pages.reload} />
    </li>`;
  const start = html`<${Button} kind="primary" off=${!corpus.posts} onClick=${() => setOrder({ pipeline: "default" })}>Label the posts<//>`;
  return html`
    <${Card} title="Jobs" actions=${start}>
      <${Loaded} load=${pages}>
        ${(jobs) => jobs.length
          ? html`<ul class="items">${jobs.map(item)}</ul>`
          : html`<${Empty} title="Not labelled yet">A job runs one pipeline over the posts that the corpus has now.<//>`}
      <//>
      <${Pager} back=${pages.newer} forward=${pages.older} />
      ${order && html`
        <${Dialog} title="Label ${counted(corpus.posts, "post")}" verb="Start labelling" action=${submit} onClose=${() => setOrder(null)}>
          <${PipelineSelect} value=${order.pipeline} onChange=${(pipeline) => setOrder({ ...order, pipeline })} />
          <${Input} label="Language of every post" hint="Leave it empty to have each post's language identified."
            value=${order.language} onChange=${(language) => setOrder({ ...order, language: language || undefined })} />
        <//>`}
    <//>`;
}
