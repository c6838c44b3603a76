// One job: its progress, and a tab for each step of a study.

import { address, go } from "../address.js";
import { api, remove } from "../api.js";
import { Destroy } from "../parts/controls.js";
import { isActive, pollingPause, Progress, State } from "../parts/jobs.js";
import { Card, Empty, Loaded, Screen } from "../parts/layout.js";
import { useGet, useLoad } from "../requests.js";
import { html, useRef } from "../view.js";
import { capital } from "../words.js";
import { Adapting } from "./adapting.js";
import { Checking } from "./checking.js";
import { Download } from "./download.js";
import { Findings } from "./findings.js";
import { Posts } from "./posts.js";
import { Report } from "./report.js";

const TABS = { posts: Posts, checking: Checking, findings: Findings, report: Report, adapting: Adapting, download: Download };
// These can work on a part of the posts. For the rest, a part is no random sample of the corpus.
const PARTIAL = ["posts", "download"];

export function Job({ id, tab, me }) {
  const load = useGet(`jobs/${id}`, { every: (job) => pollingPause([job.state]) });
  const onChange = (job) => (job.id === Number(id) ? load.reload() : go(`/jobs/${job.id}`));
  return html`
    <${Loaded} load=${load}>
      ${(job) => html`<${Steps} job=${job} me=${me} tab=${Object.hasOwn(TABS, tab) ? tab : "posts"} onChange=${onChange} />`}
    <//>`;
}

function Steps({ job, me, tab, onChange }) {
  const home = `/corpora/${job.corpus_id}`;
  const corpus = useGet(home.slice(1)).data;
  // What the tabs show is loaded again with the first results, and when the job stops.
  const phase = isActive(job.state) ? job.finished > 0 : job.state;
  const choices = useLoad((signal) => api(`jobs/${job.id}/choices`, { signal }), [phase]);
  const usable = job.state === "done" || (PARTIAL.includes(tab) && job.finished > 0);
  // Each tab comes back with its settings. The findings and the report share theirs.
  const settings = useRef({}).current;
  const owner = (name) => (name === "report" ? "findings" : name);
  const { query } = address.use();
  settings[owner(tab)] = query.size ? `?${query}` : "";
  const destroy = html`
    <${Destroy} what="job ${job.id}" action=${() => remove(`jobs/${job.id}`).then(() => go(home))}>
      The corpus and its checked samples stay.
    <//>`;
  return html`
    <${Screen} title="Job ${job.id}" trail=${[["Corpora", "#/"], [corpus?.name ?? "…", `#${home}`]]}
      beside=${html`<${State} state=${job.state} />`} actions=${destroy}>
      <${Progress} job=${job} onChange=${onChange} />
      <nav class="tabs" aria-label="Steps">
        ${Object.keys(TABS).map((name) => html`
          <a href="#/jobs/${job.id}/${name}${settings[owner(name)] ?? ""}" aria-current=${name === tab && "page"}>${capital(name)}</a>`)}
      </nav>
      ${usable
        ? html`<${Loaded} load=${choices}>${(found) => html`<${TABS[tab]} job=${job} choices=${found} me=${me} />`}<//>`
        : html`
          <${Card}>
            <${Empty} title=${PARTIAL.includes(tab) ? "No results yet" : "The job is not done"}>
              ${PARTIAL.includes(tab) ? "Posts appear as they are labelled." : "This step needs every post to be labelled."}
              ${isActive(job.state) && " You may close the page meanwhile."}
            <//>
          <//>`}
    <//>`;
}
