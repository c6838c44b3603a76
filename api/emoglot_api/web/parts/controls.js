// Buttons, fields and dialogs. Each field has a visible label.

import { useActions } from "../requests.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../view.js";
import { Problem } from "./layout.js";

// `off` stands in for `disabled`, which would drop the keyboard's focus.
export function Button({ kind = "", off, onClick, submit, ...rest }) {
  const click = (event) => (off ? event.preventDefault() : onClick?.(event));
  return html`<button type=${submit ? "submit" : "button"} class=${kind} aria-disabled=${Boolean(off)} onClick=${click} ...${rest} />`;
}

// Returns a form's values, and `bound`, which gives a field its `value` and `onChange` by name.
export function useForm(initial) {
  const [form, setForm] = useState(initial);
  return [form, (name) => ({ value: form[name], onChange: (value) => setForm((before) => ({ ...before, [name]: value })) })];
}

export function Form({ onSubmit, ...rest }) {
  const latest = useRef();
  latest.current = onSubmit;
  const submit = (event) => {
    event.preventDefault();
    // A program can type and submit in one go, so what it typed is rendered first.
    queueMicrotask(() => latest.current?.());
  };
  return html`<form class="stack" onSubmit=${submit} ...${rest} />`;
}

function Field({ label, hint, children }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${children({ id, "aria-describedby": hint && `${id}-hint` })}
      ${hint && html`<small id="${id}-hint">${hint}</small>`}
    </div>`;
}

export function Input({ label, hint, value, onChange, ...rest }) {
  return html`
    <${Field} label=${label} hint=${hint}>
      ${(ids) => html`<input ...${ids} value=${value ?? ""} onInput=${(event) => onChange(event.target.value)} ...${rest} />`}
    <//>`;
}

// `onChange` gets a day, or "" for none. It is not called while a year is being typed.
export function Day({ value, onChange, ...rest }) {
  const [typed, setTyped] = useState(value);
  useLayoutEffect(() => setTyped(value), [value]);
  function type(day) {
    setTyped(day);
    if (/^([1-8]\d{3}-|$)/.test(day)) onChange(day);
  }
  return html`<${Input} type="date" value=${typed} onChange=${type} ...${rest} />`;
}

// An option is a value, or [value, name]. A value that is not among them is shown all the same.
export function Select({ label, hint, value, options, onChange }) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (value != null && !pairs.some(([known]) => known === value)) pairs.push([value, value]);
  const chosen = Math.max(0, pairs.findIndex(([known]) => known === value));
  return html`
    <${Field} label=${label} hint=${hint}>
      ${(ids) => html`
        <select ...${ids} onChange=${(event) => onChange(pairs[event.target.selectedIndex][0])}>
          ${pairs.map(([, name], n) => html`<option selected=${n === chosen}>${name}</option>`)}
        </select>`}
    <//>`;
}

const OTHER = Symbol("other");

// A list that may lack a value. Its last entry turns it into a field to type in.
export function OpenSelect({ options, onChange, complete, ...rest }) {
  const [typing, setTyping] = useState(false);
  const focus = useRef((input) => input?.focus()).current;
  if (typing) {
    const leave = (event) => setTyping(Boolean(event.target.value));
    return html`<${Input} ...${rest} onChange=${(typed) => onChange(typed || undefined)} onBlur=${leave} ref=${focus} />`;
  }
  const choose = (value) => (value === OTHER ? setTyping(true) : onChange(value));
  return html`<${Select} ...${rest} options=${complete ? options : [...options, [OTHER, "Another…"]]} onChange=${choose} />`;
}

export function Tick({ value, onChange, children }) {
  return html`
    <label class="tick">
      <input type="checkbox" checked=${Boolean(value)} onChange=${(event) => onChange(event.target.checked)} />
      <span>${children}</span>
    </label>`;
}

// Takes files that are dropped on it or chosen through it.
export function FileDrop({ kind = "drop", onFiles, children, ...rest }) {
  const [over, setOver] = useState(false);
  const take = (files) => files.length && onFiles([...files]);
  const drag = (event) => {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  const choose = ({ target }) => {
    take(target.files);
    target.value = "";
  };
  return html`
    <label class="${kind} ${over ? "over" : ""}" onDragOver=${drag} onDragLeave=${drag} onDrop=${drag}>
      ${children}
      <input class="unseen" type="file" multiple onChange=${choose} ...${rest} />
    </label>`;
}

// A question in front of the screen. It closes once `action` has worked.
export function Dialog({ title, verb, kind = "primary", action, onClose, children }) {
  const dialog = useRef();
  const actions = useActions();
  useLayoutEffect(() => dialog.current.showModal(), []);
  const close = () => dialog.current?.close();
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
      <${Form} onSubmit=${() => actions.run(() => action().then(close))}>
        <h2>${title}</h2>
        ${children}
        <${Problem} error=${actions.error} />
        <div class="row end">
          <${Button} onClick=${close}>${action ? "Cancel" : "Close"}<//>
          ${action && html`<${Button} submit kind=${kind} off=${actions.busy}>${verb}<//>`}
        </div>
      <//>
    </dialog>`;
}

// A button that asks before it does what cannot be undone.
export function Destroy({ verb = "Delete", what, action, children }) {
  const [asking, setAsking] = useState(false);
  return html`
    <${Button} kind="subtle" aria-label="${verb} ${what}" onClick=${() => setAsking(true)}>${verb}<//>
    ${asking && html`
      <${Dialog} title="${verb} ${what}?" verb=${verb} kind="danger" action=${action} onClose=${() => setAsking(false)}>
        <p>${children}</p>
      <//>`}`;
}

export function Pager({ back, forward, names = ["Newer", "Older"] }) {
  if (!back && !forward) return null;
  return html`
    <nav class="row apart" aria-label="Pages">
      <${Button} off=${!back} onClick=${back}>${names[0]}<//>
      <${Button} off=${!forward} onClick=${forward}>${names[1]}<//>
    </nav>`;
}
