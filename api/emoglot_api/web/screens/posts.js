// Browsing a job's results.

import { useSettings } from "../address.js";
import { Button, Day, Form, Input, OpenSelect, Pager, Select } from "../parts/controls.js";
import { Card, Empty, Problem, Waiting } from "../parts/layout.js";
import { Label, labelOptions, PostText } from "../parts/posts.js";
import { useGet } from "../requests.js";
import { html, useEffect, useRef, useState } from "../view.js";
import { forPage, number, postTime } from "../words.js";

const PAGE_POSTS = 25;
const TYPING_MS = 250;
const ANY = [undefined, "Any"];
const UNSCORED = { empty: "no words", too_long: "too long", unsupported_language: "language not covered", failed: "failed" };

// The start of a day in UTC, or of the one so many days later.
const dayStart = (day, later = 0) => new Date(Date.parse(day) + later * 86_400_000).toJSON();

export function Posts({ job, choices }) {
  const [settings, bound, change] = useSettings();
  const { label, language, column, value, from, to, words } = settings;
  const kind = Object.hasOwn(UNSCORED, label) && !choices.labels.includes(label) ? "status" : "label";
  const query = { [kind]: label, language, column, value, words, since: dayStart(from), before: dayStart(to, 1) };
  const unscored = Object.entries(UNSCORED).filter(([status]) => job.statuses[status]);
  const labels = [
    ...labelOptions(choices.labels),
    ...unscored.map(([status, why]) => [status, `Not scored: ${why}`]),
  ];
  const clear = () => change(Object.fromEntries(Object.keys(settings).map((name) => [name, null])));
  return html`
    <div class="split">
      <${Form} class="card side" role="search">
        <div class="fields">
          <div class="span"><${Input} label="Words" type="search" dir="auto" placeholder='word "a phrase"' ...${bound("words")} /></div>
          <${Select} label="Label" options=${[ANY, ...labels]} ...${bound("label")} />
          <${OpenSelect} label="Language" options=${[ANY, ...Object.entries(choices.languages)]} complete=${choices.complete} ...${bound("language")} />
          <${Select} label="Group by" options=${[[undefined, "None"], ...Object.keys(choices.columns)]}
            value=${column} onChange=${(chosen) => change({ column: chosen, value: null })} />
          <fieldset disabled=${!column}>
            <${OpenSelect} key=${column} label="Group" options=${[ANY, ...(choices.columns[column] ?? [])]} ...${bound("value")} />
          </fieldset>
          ${choices.middle_day && html`
            <${Day} label="From (UTC)" ...${bound("from")} />
            <${Day} label="To (UTC)" ...${bound("to")} />`}
        </div>
        ${Object.keys(settings).length > 0 && html`<${Button} kind="subtle" onClick=${clear}>Clear the filters<//>`}
      <//>
      <${Results} key=${JSON.stringify([query, job.state])} job=${job} choices=${choices} query=${query} />
    </div>`;
}

function Results({ job, choices, query }) {
  const [starts, setStarts] = useState([0]);
  const top = useRef();
  const turn = (next) => {
    setStarts(next);
    top.current.focus();
    top.current.scrollIntoView();
  };
  return html`
    <div ref=${top} tabindex="-1">
      <${Page} key=${starts.at(-1)} job=${job} choices=${choices} query=${query} start=${starts.at(-1)}
        back=${starts.length > 1 && (() => turn(starts.slice(0, -1)))} forward=${(next) => turn([...starts, next])} />
    </div>`;
}

// The service searches for a moment at a time, so a page of rare posts is filled by several answers.
function Page({ job, choices, query, start, back, forward }) {
  const [before, setBefore] = useState({ posts: [], next: start });
  const load = useGet(`jobs/${job.id}/posts`, {
    query: { ...query, start: before.next, limit: PAGE_POSTS - before.posts.length },
    delay: before.next === 0 && query.words ? TYPING_MS : 0,
  });
  const answer = !load.stale && load.data;
  const posts = answer ? [...before.posts, ...answer.posts] : before.posts;
  const next = answer ? answer.next : before.next;
  const searching = !load.error && next !== null && posts.length < PAGE_POSTS;
  useEffect(() => {
    if (answer && searching) setBefore({ posts, next });
  }, [answer]);
  return html`
    <${Card}>
      <${Problem} error=${load.error} />
      ${posts.length > 0 && html`
        <ul class="items" aria-label="Posts">
          ${posts.map((found) => html`<${Found} key=${found.position} found=${found} choices=${choices} />`)}
        </ul>`}
      ${searching && html`<${Waiting}>${next > start ? `Searched ${number(next)} of ${number(job.posts)} posts…` : "Searching…"}<//>`}
      ${next === null && !posts.length && html`<${Empty} title=${back ? "No more posts match" : "No posts match"}>Try fewer filters.<//>`}
      <${Pager} names=${["Previous", "Next"]} back=${back} forward=${!searching && next !== null && answer && (() => forward(next))} />
    <//>`;
}

function Found({ found: { post, labels, language, status, note, translation, group }, choices }) {
  const facts = [post.author, post.created_at && postTime(post.created_at), choices.languages[language] ?? language, group];
  return html`
    <li>
      ${post.text && html`<${PostText} text=${post.text} language=${language} />`}
      ${translation && html`<div class="translation"><${PostText} text=${translation} /></div>`}
      <div class="row apart">
        <div class="row labels">
          ${Object.entries(labels).map(([label, score]) => html`
            <${Label} label=${label} labels=${choices.labels}> <small>${score.toFixed(2)}</small><//>`)}
          ${status !== "ok" && html`<span class="quiet">Not scored: ${note ? forPage(note) : UNSCORED[status]}</span>`}
        </div>
        <p class="quiet facts">${facts.filter(Boolean).map((fact) => html`<bdi>${fact}</bdi>`)}</p>
      </div>
    </li>`;
}
