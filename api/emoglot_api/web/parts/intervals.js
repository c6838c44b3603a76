// Estimates with their intervals, as rows that are both a figure and a table.

import { html } from "../view.js";

// Returns the ends of an axis that holds 0 and every interval.
export function axisOf(rows) {
  const low = rows.reduce((least, row) => Math.min(least, row.low), 0);
  const high = rows.reduce((most, row) => Math.max(most, row.high), 0);
  return high > low ? [low, high] : [0, 1];
}

// A row has `name`, `value`, `low`, `high`, `style` and `corrected`, and may have `below` and a list `beside`.
// With `bars`, each estimate is a bar from 0, and otherwise a dot.
export function Intervals({ rows, axis: [start, end], write, bars, mixed }) {
  const at = (value) => `${(100 * (value - start)) / (end - start)}%`;
  const row = ({ name, below, beside = [], value, low, high, corrected, style }) => html`
    <li style=${style} class=${mixed && !corrected ? "uncorrected" : null}>
      <span class="what"><bdi>${name}</bdi> ${below && html`<small><bdi>${below}</bdi></small>`}</span>
      <span class="plot ${bars ? "bars" : "dots"}" style=${{ "--zero": at(0), "--value": at(value), "--low": at(low), "--high": at(high) }} aria-hidden="true">
        <i /><b />
      </span>
      <span class="figures">
        <b>${write(value)}</b> <small>${write(low)} to ${write(high)}</small>
        ${[...beside, ...(mixed && !corrected ? ["not corrected"] : [])].map((line) => html`<small class="beside">${line}</small>`)}
      </span>
    </li>`;
  return html`<ul class="intervals">${rows.map(row)}</ul>`;
}
