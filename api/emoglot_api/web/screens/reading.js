// How files will be read. Nothing is stored until the user accepts the preview.

import { address, go, replace } from "../address.js";
import { api, post, remove } from "../api.js";
import { Button, Form, Input } from "../parts/controls.js";
import { PipelineSelect } from "../parts/jobs.js";
import { Card, Loaded, Notes, Problem, Screen } from "../parts/layout.js";
import { FirstPosts } from "../parts/posts.js";
import { ReadOptions } from "../parts/read-options.js";
import { useActions, useLoad } from "../requests.js";
import { html, useEffect, useMemo, useRef, useState } from "../view.js";
import { counted } from "../words.js";

const PREVIEW_BYTES = 4 << 20;

// Enough of the first files for a preview. Zip archives, workbooks and Parquet are read from their ends.
async function starts(files) {
  const taken = [];
  let bytes = 0;
  for (const file of files) {
    const whole = /^(PK|PAR1)/.test(await file.slice(0, 4).text());
    taken.push(whole ? file : new File([file.slice(0, PREVIEW_BYTES)], file.name));
    if ((bytes += taken.at(-1).size) >= PREVIEW_BYTES) break;
  }
  return taken;
}

// The files that were chosen on a screen. Reading them is a step that the Back button undoes.
export function useChosenFiles() {
  const { path, query } = address.use();
  const [files, setFiles] = useState(null);
  function choose(chosen) {
    setFiles(chosen);
    go(path, { reading: 1 });
  }
  function close() {
    setFiles(null);
    replace(path);
  }
  return { files: query.has("reading") ? files : null, choose, close };
}

// With `corpus`, the files are appended to it.
export function Reading({ files, corpus, onClose }) {
  const [options, setOptions] = useState({});
  const [name, setName] = useState(files[0].name.replace(/(\.\w{2,7}){1,2}$/, "") || files[0].name);
  const [pipeline, setPipeline] = useState("default");
  const [sent, setSent] = useState(0);
  const actions = useActions();
  const preview = useLoad(async (signal) => api("preview", { query: options, files: await starts(files), signal }), [options]);
  const ready = preview.data && !preview.stale && !preview.data.refusal && !actions.busy;

  const shown = useRef(true);
  useEffect(() => () => (shown.current = false), []);
  useEffect(() => {
    const warn = (event) => actions.busy && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [actions.busy]);

  // With this key, trying again after a lost answer adds no post twice.
  const key = useMemo(() => crypto.getRandomValues(new Uint32Array(4)).join("-"), [options, name]);

  // Once it has begun it goes on to its end, also if the user moves to another screen.
  async function store(labelling) {
    const { id } = corpus ?? (await post("corpora", { json: { name }, key }));
    const upload = await post(`corpora/${id}/posts`, { query: options, files, key, onSent: setSent }).catch(async (error) => {
      if (!corpus && error.passing === false) await remove(`corpora/${id}`);
      throw error;
    });
    // If input was lost or the job is refused, the corpus's screen is the place to go on from.
    const order = { json: { corpus_id: id, pipeline } };
    const job = labelling && !upload.problems.length && (await post("jobs", order).catch(() => null));
    if (!shown.current) return;
    onClose();
    replace(job ? `/jobs/${job.id}` : `/corpora/${id}`);
  }

  const start = (labelling) => ready && actions.run(() => store(labelling));
  const names = files.length > 3 ? counted(files.length, "file") : files.map((file) => file.name).join(", ");
  return html`
    <${Screen} title=${corpus ? `Add posts to ${corpus.name}` : "New corpus"}>
      <${Card} title="How the posts are read" hint=${[names, preview.data?.format].filter(Boolean).join(" · ")}>
        <fieldset class="fields" disabled=${actions.busy}>
          <${ReadOptions} preview=${preview.data ?? { columns: [], roles: {} }} value=${options} onChange=${setOptions} />
        </fieldset>
        <${Loaded} load=${preview} waiting="Reading the first posts…">
          ${({ posts, notes, refusal }) => html`
            <${Problem} message=${refusal} />
            ${posts.length > 0 && html`<${FirstPosts} posts=${posts} />`}
            <${Notes} notes=${notes} />`}
        <//>
      <//>
      <${Form} class="card" onSubmit=${() => start(true)}>
        <fieldset class="fields broad" disabled=${actions.busy}>
          ${!corpus && html`<${Input} label="Name" required maxlength="200" value=${name} onChange=${setName} />`}
          <${PipelineSelect} value=${pipeline} onChange=${setPipeline} />
        </fieldset>
        <${Problem} error=${actions.error} />
        ${actions.busy && html`
          <label class="quiet" role="status">
            ${sent < 1 ? "Uploading…" : "Storing the posts…"}
            ${sent < 1 ? html`<progress value=${sent} />` : html`<progress key="unknown" />`}
          </label>`}
        <div class="row">
          <${Button} submit kind="primary" off=${!ready}>Start labelling<//>
          <${Button} off=${!ready} onClick=${({ target }) => target.form.reportValidity() && start(false)}>Save without labelling<//>
          <${Button} kind="subtle" off=${actions.busy} onClick=${onClose}>Discard<//>
        </div>
      <//>
    <//>`;
}
