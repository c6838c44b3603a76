// The frame of a screen, and what it shows while it loads, when it fails and when it is empty.

import { html, useEffect, useRef } from "../view.js";
import { forPage } from "../words.js";

// `trail` is a list of [name, address] that leads to this screen.
export function Screen({ title, trail = [], beside, actions, children }) {
  const heading = useRef();
  useEffect(() => {
    scrollTo(0, 0);
    if (!heading.current.closest("main").contains(document.activeElement)) heading.current.focus();
  }, []);
  useEffect(() => {
    document.title = `${title} · emoglot`;
    return () => (document.title = "emoglot");
  }, [title]);
  return html`
    <div class="screen-head">
      <div>
        ${trail.length > 0 && html`
          <nav class="trail" aria-label="Breadcrumb">
            ${trail.map(([name, href]) => html`<a href=${href}><bdi>${name}</bdi></a>`)}
          </nav>`}
        <div class="row"><h1 ref=${heading} tabindex="-1"><bdi>${title}</bdi></h1>${beside}</div>
      </div>
      <div class="row">${actions}</div>
    </div>
    ${children}`;
}

export function Card({ title, hint, actions, children }) {
  return html`
    <section class="card" aria-label=${title}>
      ${title && html`
        <div class="card-head">
          <div><h2>${title}</h2>${hint && html`<p class="quiet">${hint}</p>`}</div>
          <div class="row">${actions}</div>
        </div>`}
      ${children}
    </section>`;
}

// Every message from the service goes through `Problem`, `Notes` or `forPage` itself.
export function Problem({ error, message = error?.message }) {
  return message ? html`<p class="notice problem" role="alert">${forPage(message)}</p>` : null;
}

export function Notes({ notes, kind = "" }) {
  if (!notes?.length) return null;
  return html`<ul class="notice ${kind}">${notes.map((note) => html`<li>${forPage(note)}</li>`)}</ul>`;
}

export const Waiting = ({ children = "Loading…" }) => html`<p class="waiting" role="status">${children}</p>`;

// Draws `children(data)` once there is any, dimmed while a newer answer is on its way.
export function Loaded({ load, waiting, children }) {
  if (load.error) return html`<${Problem} error=${load.error} />`;
  if (load.data === undefined) return html`<${Waiting} children=${waiting} />`;
  return html`<div class="stack" aria-busy=${load.stale}>${children(load.data)}</div>`;
}

export function Empty({ title, children }) {
  return html`<div class="empty"><b>${title}</b><p>${children}</p></div>`;
}

// A heading that starts with # is over numbers. On a phone each row becomes a block.
export function Table({ name, headings, rows }) {
  const columns = headings.map((heading) => ({ title: heading.replace(/^#/, ""), kind: heading[0] === "#" ? "n" : null }));
  return html`
    <table aria-label=${name}>
      <thead><tr>${columns.map(({ title, kind }) => html`<th scope="col" class=${kind}>${title}</th>`)}</tr></thead>
      <tbody>
        ${rows.map(({ key, cells }) => html`
          <tr key=${key}>
            ${cells.map((cell, n) => html`<td class=${columns[n].kind} data-title=${columns[n].title}>${cell}</td>`)}
          </tr>`)}
      </tbody>
    </table>`;
}
