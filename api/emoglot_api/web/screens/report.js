// The report, made when the user has chosen its posts and groups.

import { download, save, text } from "../api.js";
import { Button } from "../parts/controls.js";
import { Loaded, Problem } from "../parts/layout.js";
import { useActions, useLoad } from "../requests.js";
import { html } from "../view.js";
import { Study } from "./study.js";

export function Report({ job, choices }) {
  return html`<${Study} job=${job} choices=${choices}>${({ query }) => html`<${Page} job=${job} query=${query} />`}<//>`;
}

function Page({ job, query }) {
  const path = `jobs/${job.id}/report`;
  const load = useLoad((signal) => text(path, { query, signal }), [query]);
  const actions = useActions();
  const ready = !load.stale && !load.error;
  return html`
    <div class="stack">
      <div class="row">
        <${Button} off=${!ready} onClick=${() => save(new Blob([load.data], { type: "text/html" }), `job-${job.id}-report.html`)}>Save the report<//>
        <${Button} kind="subtle" off=${!ready || actions.busy} onClick=${() => actions.run(() => download(path, { query: { ...query, format: "zip" } }))}>
          Save it with its figures
        <//>
      </div>
      <${Problem} error=${actions.error} />
      <${Loaded} load=${load} waiting="Writing the report…">
        ${(page) => html`<iframe key=${page} title="The report" sandbox="allow-downloads" srcdoc=${page} />`}
      <//>
    </div>`;
}
