// The first screen: a place to drop files, and the corpora.

import { FileDrop, Pager } from "../parts/controls.js";
import { pollingPause, State } from "../parts/jobs.js";
import { Card, Empty, Loaded, Screen, Table } from "../parts/layout.js";
import { usePages } from "../requests.js";
import { html } from "../view.js";
import { moment, number } from "../words.js";
import { Reading, useChosenFiles } from "./reading.js";

export function Corpora({ me }) {
  const { files, choose, close } = useChosenFiles();
  if (files) return html`<${Reading} files=${files} onClose=${close} />`;
  return html`
    <${Screen} title="Corpora">
      <${FileDrop} onFiles=${choose}>
        <b>Drop files of posts here, or <u>choose them</u></b>
        <span class="quiet">CSV, Excel, JSON, Parquet, or an export from X, Reddit, Bluesky and others</span>
      <//>
      <${Card}><${List} owners=${me?.admin} /><//>
    <//>`;
}

function List({ owners }) {
  const pages = usePages("corpora", {}, (corpora) => pollingPause(corpora.map((corpus) => corpus.last_job_state)));
  const headings = ["Name", "#Posts", "Latest job", "Created", ...(owners ? ["Owner"] : [])];
  const row = ({ id, name, posts, last_job_id: job, last_job_state: state, created_at, owner }) => ({
    key: id,
    cells: [
      html`<a class="name" href="#/corpora/${id}"><bdi>${name}</bdi></a>`,
      number(posts),
      job ? html`<span class="whole"><a href="#/jobs/${job}">Job ${job}</a> <${State} state=${state} /></span>` : "None",
      html`<span class="whole">${moment(created_at)}</span>`,
      ...(owners ? [owner] : []),
    ],
  });
  return html`
    <${Loaded} load=${pages}>
      ${(corpora) => corpora.length
        ? html`<${Table} name="Corpora" headings=${headings} rows=${corpora.map(row)} />`
        : html`<${Empty} title="No corpora yet">A corpus is the posts of one study. Drop its files above to begin.<//>`}
    <//>
    <${Pager} back=${pages.newer} forward=${pages.older} />`;
}
