// The rows of shares, differences and regressions, drawn with their 95% intervals.

import { axisOf, Intervals } from "../parts/intervals.js";
import { Notes } from "../parts/layout.js";
import { Label, tint } from "../parts/posts.js";
import { html } from "../view.js";
import { counted, labelName, number, percent } from "../words.js";

const MAX_ROWS = 60; // for each label

// The API gives null for a number that is undefined or infinite, and JavaScript would take it for 0.
const signed = (value, digits) => (value === null ? "?" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`);
const pValue = (p) => (p === null ? "p = ?" : p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`);
const named = (column, group, { languages }) => (column === "language" && languages[group]) || group;

// `describe` turns one of the API's rows into one of `Intervals`.
function Figure({ title, rows, labels, describe, together, ...rest }) {
  const methods = new Set(rows.map((row) => row.method));
  const mixed = methods.size > 1;
  const drawn = (row) => ({ ...row, corrected: row.method === "corrected", style: tint(row.label, labels), ...describe(row) });
  const panels = [...Map.groupBy(rows, (row) => (together ? null : row.label))];
  const shown = panels.map(([label, own]) => [label, own.slice(0, MAX_ROWS).map(drawn)]);
  const axis = axisOf(shown.flatMap(([, own]) => own));
  const cut = Math.max(...panels.map(([, own]) => own.length)) - MAX_ROWS;
  return html`
    <div class="row">
      <h2>${title}</h2>
      ${methods.has("corrected")
        ? html`<span class="state ${mixed ? "warning" : "done"}">${mixed ? "partly corrected" : "corrected"}</span>`
        : html`<span class="state warning">not corrected</span>`}
    </div>
    ${shown.map(([label, own]) => html`
      <section class="panel" aria-label=${label}>
        ${label && html`<h3><${Label} label=${label} labels=${labels} /></h3>`}
        <${Intervals} rows=${own} axis=${axis} mixed=${mixed} ...${rest} />
      </section>`)}
    ${cut > 0 && html`<${Notes} notes=${[`${number(cut)} more rows for each label are only in the table that you can download.`]} />`}`;
}

export function Shares({ found: { columns, rows }, choices }) {
  const groups = columns.slice(0, columns.indexOf("label"));
  const unit = ["text", "author"].find((own) => columns.indexOf(`${own}s`) > columns.indexOf("label")) ?? "post";
  const size = (row) => counted(row[`${unit}s`], unit);
  const describe = (row) => groups.length
    ? { name: groups.map((column) => named(column, row[column], choices)).join(" · "), below: size(row), value: row.share }
    : { name: labelName(row.label), value: row.share };
  const title = groups.length ? "Shares, with 95% intervals" : `Shares of ${size(rows[0])}, with 95% intervals`;
  return html`<${Figure} title=${title} rows=${rows} labels=${choices.labels} describe=${describe} together=${!groups.length} write=${percent} bars />`;
}

export function Differences({ found: { rows }, choices }) {
  const describe = ({ by, group, versus, within, within_versus, difference, p_adjusted }) => ({
    name: named(by.split(",")[0], group, choices),
    below: `minus ${named(by.split(",")[0], versus, choices)}${within ? `, in ${within}` : ""}${within_versus ? `, less the same in ${within_versus}` : ""}`,
    beside: [`adjusted ${pValue(p_adjusted)}`],
    value: difference,
  });
  const write = (value) => signed(100 * value, 1);
  return html`<${Figure} title="Differences in percentage points, with 95% intervals" rows=${rows} labels=${choices.labels} describe=${describe} write=${write} />`;
}

export function Coefficients({ found: { rows }, choices }) {
  const describe = ({ term, group, versus, coefficient, odds_ratio, p_adjusted }) => ({
    name: named(term, group, choices) ?? term,
    below: group && `${term}, against ${named(term, versus, choices)}`,
    beside: [`odds ratio ${odds_ratio?.toPrecision(3) ?? "?"}`, `adjusted ${pValue(p_adjusted)}`],
    value: coefficient,
  });
  const effects = rows.filter((row) => row.p_adjusted !== null); // not the intercept
  return html`<${Figure} title="Log odds, with 95% intervals" rows=${effects} labels=${choices.labels} describe=${describe} write=${(value) => signed(value, 2)} />`;
}
