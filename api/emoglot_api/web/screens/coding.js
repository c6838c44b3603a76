// Labelling a sample, a post at a time. Each post is saved before the next is shown.

import { address } from "../address.js";
import { api } from "../api.js";
import { Button } from "../parts/controls.js";
import { Card, Empty, Loaded, Problem, Screen } from "../parts/layout.js";
import { PostText, tint } from "../parts/posts.js";
import { useActions, useGet } from "../requests.js";
import { html, useLayoutEffect, useRef, useState } from "../view.js";
import { capital, number } from "../words.js";

const NEUTRAL = "neutral";
const DIGITS = [..."123456789"];
const LETTERS = [..."qwertyuiopasdfghjklzxcvbnm"];

// `token` is the key in an invited coder's link. Without it, the sample's owner is labelling.
export function Coding({ id, token }) {
  const job = address.use().query.get("job");
  const load = useGet(`coders/${id}/posts`, { token });
  if (token && load.error?.status === 401) {
    return html`<${Screen} title="This link no longer works"><p>Ask whoever sent it for a new one.</p><//>`;
  }
  const store = (number, marks) => api(`coders/${id}/posts/${number}`, { method: "PUT", json: { marks }, token });
  return html`<${Loaded} load=${load}>${(coding) => html`<${Desk} coding=${coding} store=${store} job=${job} />`}<//>`;
}

// Each thing that can be marked: its column, its choice where the column has several, and its key.
function optionsOf({ emotions, further }) {
  const [digits, letters] = [[...DIGITS], [...LETTERS]];
  const first = emotions.map((column) => ({ column, key: digits.shift() ?? letters.shift() }));
  const others = Object.entries(further).map(([column, choices]) =>
    (choices.length ? choices : [undefined]).map((choice) => ({ column, choice, key: letters.shift() })));
  return [[...first, { column: NEUTRAL, key: "0" }], ...others];
}

// On a keyboard with other letters, or with digits under Shift, a key goes by its place.
function keyOf({ key, code }) {
  return /^[a-z0-9]$/i.test(key) ? key.toLowerCase() : code.replace(/^(Digit|Key)/, "").toLowerCase();
}

function Desk({ coding, store, job }) {
  const { texts, emotions, further, codebook } = coding;
  const hasEmotion = (marks) => emotions.some((emotion) => marks[emotion]);
  const draftOf = (marks) => (marks ? { ...marks, [NEUTRAL]: !hasEmotion(marks) } : {});
  // In a ref, since keys can come faster than the page is drawn.
  const desk = useRef({ saved: coding.marks, at: coding.marks.length, draft: {} }).current;
  const [, redraw] = useState();
  const update = (changes) => redraw({ ...Object.assign(desk, { missing: null }, changes) });
  const actions = useActions();
  const groups = optionsOf(coding);

  // A mark that came while its post is being saved would be shown, and then lost.
  function mark({ column, choice }) {
    if (desk.saving) return update();
    const draft = { ...desk.draft, [column]: choice ?? !desk.draft[column] };
    if (column === NEUTRAL && draft[NEUTRAL]) for (const emotion of emotions) draft[emotion] = false;
    if (hasEmotion(draft)) draft[NEUTRAL] = false;
    update({ draft });
  }

  function saveAndGoOn() {
    const { [NEUTRAL]: neutral, ...marks } = desk.draft;
    const open = Object.keys(further).find((column) => further[column].length && !marks[column]);
    if (!neutral && !hasEmotion(marks)) return update({ missing: "Mark an emotion, or neutral if there is none." });
    if (open) return update({ missing: `Choose the post's ${open}.` });
    actions.run(async () => {
      const { at } = desk;
      desk.saving = true;
      await store(at + 1, marks).finally(() => (desk.saving = false));
      const saved = desk.saved.toSpliced(at, 1, marks);
      update({ saved, at: at + 1, draft: draftOf(saved[at + 1]) });
    });
  }

  const show = (at) => at >= 0 && !desk.saving && update({ at, draft: draftOf(desk.saved[at]) });

  function press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const option = groups.flat().find(({ key }) => key === keyOf(event));
    const working = desk.at < texts.length;
    if (event.key === "Backspace") show(desk.at - 1);
    else if (working && option) mark(option);
    else if (working && event.key === "Enter" && !event.target.closest("a, button, summary")) saveAndGoOn();
    else return;
    event.preventDefault();
    event.target.closest("a, button")?.blur(); // or the next Enter would press it
  }
  useLayoutEffect(() => {
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });

  const { saved, at, draft, missing } = desk;
  const box = (option) => {
    const { column, choice, key } = option;
    return html`
      <label class="option" style=${tint(column, [...emotions, ...Object.keys(further).filter((own) => !further[own].length)])}>
        <input class="unseen" type=${choice ? "radio" : "checkbox"} name=${column} aria-keyshortcuts=${key}
          checked=${choice ? draft[column] === choice : Boolean(draft[column])} onChange=${() => mark(option)} />
        <kbd aria-hidden="true">${key}</kbd>${capital(choice ?? column)}
      </label>`;
  };
  const choices = groups.slice(1).filter(([{ choice }]) => choice);
  const ticks = groups.slice(1).filter(([{ choice }]) => !choice).flat();
  const group = (legend, options) => html`<fieldset><legend>${legend}</legend><div class="options">${options.map(box)}</div></fieldset>`;
  const back = html`<${Button} off=${at === 0} onClick=${() => show(at - 1)}>Back <kbd aria-hidden="true">⌫</kbd><//>`;
  const progress = html`<span class="quiet">${coding.coder} · ${number(saved.length)} of ${number(texts.length)} saved</span>`;
  return html`
    <${Screen} title=${coding.sample} trail=${job ? [[`Job ${job}`, `#/jobs/${job}/checking`]] : []} beside=${progress}>
      <progress aria-label="Labelled" max=${texts.length} value=${saved.length} />
      <div class="desk">
        ${at === texts.length
          ? html`<${Card}><${Empty} title="Every post is labelled">Your labels are saved. Thank you.<//><div class="row">${back}</div><//>`
          : html`
            <div class="card">
              <div class="page" aria-live="polite">
                <p class="quiet">Post ${number(at + 1)}</p>
                <${PostText} key=${at} text=${texts[at]} />
              </div>
              ${group("The author feels", groups[0])}
              ${choices.map((options) => group(capital(options[0].column), options))}
              ${ticks.length > 0 && group("The post also has", ticks)}
              <${Problem} message=${missing ?? (actions.error && `This post is not saved. ${actions.error.message}`)} />
              <div class="row apart">
                ${back}
                <div class="row">
                  ${at < saved.length - 1 && html`<${Button} kind="subtle" onClick=${() => show(saved.length)}>To the next new post<//>`}
                  <${Button} kind="primary" off=${actions.busy} onClick=${saveAndGoOn}>Save and next <kbd aria-hidden="true">↵</kbd><//>
                </div>
              </div>
            </div>`}
        <${Card} title="Codebook">
          <p class="quiet">${coding.instructions}</p>
          <dl class="codebook">
            ${Object.entries(codebook).map(([label, meaning]) => html`<div><dt>${capital(label)}</dt> <dd dir="auto">${meaning}</dd></div>`)}
          </dl>
        <//>
      </div>
    <//>`;
}
