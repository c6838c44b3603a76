// The page: who is signed in, and which screen the address names.

import { address } from "./address.js";
import { session, signOut } from "./api.js";
import { Button } from "./parts/controls.js";
import { Empty, Problem, Screen } from "./parts/layout.js";
import { outages, useGet } from "./requests.js";
import { Coding } from "./screens/coding.js";
import { Corpora } from "./screens/corpora.js";
import { Corpus } from "./screens/corpus.js";
import { Job } from "./screens/job.js";
import { Schedules } from "./screens/schedules.js";
import { SignIn } from "./screens/sign-in.js";
import { html, render } from "./view.js";

const Lost = () => html`
  <${Screen} title="Not found"><${Empty} title="There is no such screen"><a href="#/">See your corpora</a><//><//>`;

const CODING = /^\/coders\/(?<id>\d+)$/;
const SCREENS = [
  [/^\/$/, Corpora],
  [/^\/corpora\/(?<id>\d+)$/, Corpus],
  [/^\/jobs\/(?<id>\d+)(?:\/(?<tab>\w+))?$/, Job],
  [CODING, Coding],
  [/^\/schedules$/, Schedules],
  [/^/, Lost],
];

function Frame({ children, bar }) {
  const [outage] = Object.values(outages.use());
  return html`
    <header>
      <div>
        <a class="brand" href="#/"><img src="web/icon.svg" alt="" width="28" height="28" />emoglot</a>
        ${bar}
      </div>
    </header>
    <div class="outage"><${Problem} message=${outage && `${outage} Trying again…`} /></div>
    <main class="stack">${children}</main>`;
}

function Workspace({ path }) {
  const me = useGet("me").data;
  const [pattern, Shown] = SCREENS.find(([pattern]) => pattern.test(path));
  const place = path.match(pattern).groups ?? {};
  const scheduling = Shown === Schedules;
  const bar = html`
    <nav aria-label="Main">
      <a href="#/" aria-current=${!scheduling}>Corpora</a>
      <a href="#/schedules" aria-current=${scheduling}>Schedules</a>
    </nav>
    <div class="account">
      ${me && html`<span><span class="unseen">Signed in as </span><b>${me.owner}</b>${me.admin && " (admin)"}</span>`}
      <${Button} kind="subtle" onClick=${() => signOut()}>Sign out<//>
    </div>`;
  return html`<${Frame} bar=${bar}><${Shown} key=${place.id} me=${me} ...${place} /><//>`;
}

function App() {
  const { token, ended } = session.use();
  const { path, query } = address.use();
  // An invited coder has a key in their link, and no account.
  const [key, coder] = [query.get("key"), path.match(CODING)?.groups];
  if (key && coder) return html`<${Frame} key=${key}><${Coding} id=${coder.id} token=${key} /><//>`;
  // All that a screen has loaded is in its components, which the key drops with the token.
  if (token) return html`<${Workspace} key=${token} path=${path} />`;
  return html`<${Frame}><${SignIn} ended=${ended} /><//>`;
}

document.body.replaceChildren();
render(html`<${App} />`, document.body);
