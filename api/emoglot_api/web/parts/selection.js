// The controls that choose and group posts. Their values are those of the API's `by`, `where` and so on.

import { html, useState } from "../view.js";
import { capital, ZONES } from "../words.js";
import { Button, Day, Dialog, Input, OpenSelect, Select, Tick } from "./controls.js";

export const SELECTION_LISTS = ["by", "where"];
const DATE = "created_at";
const PERIODS = ["hour", "day", "week", "month", "quarter", "year"];
const SPLIT = /^created_at:(\d{4}-\d\d-\d\d)$/;
const SIGNS = { "=": "is", "!=": "is not", "~": "contains", "!~": "does not contain", ">=": "is at least", "<=": "is at most" };
const DATE_SIGNS = { ">=": "is on or after", "<": "is before" };
const UNITS = [[undefined, "Every post"], ["texts", "Each text once"], ["authors", "Each author once"]];

// The address holds the terms apart, and the API takes them as one crossed grouping.
export function selectionQuery({ by, where, timezone, count, retweets, weight }) {
  return { by: by?.length ? by.join(",") : undefined, where, timezone, count, retweets, weight };
}

// A column's commonest values, as options. Undefined if it is no column to list.
export const groupsOf = (column, choices) => (column === "language" ? Object.entries(choices.languages) : choices.columns[column]);

// A column, or a way to divide time.
function TermSelect({ label, choices, value, onChange, more = [] }) {
  const day = value?.match(SPLIT)?.[1];
  const split = day ? value : `${DATE}:${choices.middle_day}`;
  const times = [...PERIODS.map((period) => [`${DATE}:${period}`, `Date: by ${period}`]), [split, "Date: before and after…"]];
  const options = [[undefined, "None"], "language", ...Object.keys(choices.columns), ...more, ...(choices.middle_day ? times : [])];
  return html`
    <${Select} label=${label} options=${options} value=${value} onChange=${onChange} />
    ${day && html`<${Day} label="The first day after" value=${day} onChange=${(chosen) => chosen && onChange(`${DATE}:${chosen}`)} />`}`;
}

// One list for each term that is chosen, and an empty one for the next.
export function Terms({ names, value: terms, onChange, ...rest }) {
  return names.slice(0, terms.length + 1).map((label, n) => html`
    <${TermSelect} key=${label} label=${label} value=${terms[n]} ...${rest}
      onChange=${(term) => onChange(terms.toSpliced(n, 1, term).filter(Boolean))} />`);
}

function describe(condition, { languages }) {
  const [, column, sign, value] = condition.match(/^(.+?)(!=|!~|<=|>=|[=<>~])(.*)$/s) ?? [];
  if (!column) return condition;
  return column === DATE ? `date ${DATE_SIGNS[sign] ?? sign} ${value}` : `${column} ${SIGNS[sign] ?? sign} ${(column === "language" && languages[value]) || value || "blank"}`;
}

function NewFilter({ choices, onAdd, onClose }) {
  const [{ column, sign, value }, set] = useState({ column: "language", sign: "=" });
  const signs = column === DATE ? DATE_SIGNS : SIGNS;
  const known = groupsOf(column, choices);
  const columns = ["language", ...Object.keys(choices.columns), "text", ...(choices.middle_day ? [[DATE, "Date of the post"]] : []), "position"];
  const listed = known && (sign === "=" || sign === "!=");
  const field = { label: "Value", value, onChange: (typed) => set({ column, sign, value: typed }) };
  const pick = (name) => set({ column: name, sign: { [DATE]: ">=", text: "~", position: "<=" }[name] ?? "=" });
  return html`
    <${Dialog} title="Keep only some posts" verb="Add the filter" action=${async () => onAdd(`${column}${sign}${value ?? ""}`)} onClose=${onClose}>
      <${Select} label="Column" options=${columns} value=${column} onChange=${pick} />
      <${Select} label="Condition" options=${Object.entries(signs)} value=${sign} onChange=${(chosen) => set({ column, sign: chosen, value })} />
      ${listed
        ? html`<${OpenSelect} key=${column} options=${[[undefined, "(blank)"], ...known]} ...${field} />`
        : html`<${Input} required dir="auto" type=${column === DATE ? "date" : "text"} ...${field} />`}
    <//>`;
}

export function Filters({ choices, value: conditions, onChange }) {
  const [adding, setAdding] = useState(false);
  return html`
    <fieldset class="filters span">
      <legend>Filters</legend>
      ${conditions.map((condition) => html`
        <${Button} kind="chip" aria-label="Remove the filter: ${describe(condition, choices)}"
          onClick=${() => onChange(conditions.filter((other) => other !== condition))}>
          <bdi>${capital(describe(condition, choices))}</bdi>
        <//>`)}
      <${Button} key="add" kind="subtle" onClick=${() => setAdding(true)}>Add a filter<//>
      ${adding && html`
        <${NewFilter} choices=${choices} onAdd=${(condition) => onChange([...new Set([...conditions, condition])])} onClose=${() => setAdding(false)} />`}
    </fieldset>`;
}

// `bound(name)` gives the value and the `onChange` of a setting.
export function Counting({ choices, bound, children }) {
  const retweets = bound("retweets");
  const changed = ["count", "weight", "timezone", "retweets", "pseudonymise"].some((name) => bound(name).value);
  const [open] = useState(changed);
  return html`
    <details class="span" open=${open}>
      <summary>More options</summary>
      <div class="fields">
        <${Select} label="Count" options=${UNITS} ...${bound("count")} />
        <${Select} label="Weight by" options=${[[undefined, "None"], ...choices.numbers]} ...${bound("weight")} />
        <${Select} label="Time zone" options=${ZONES} ...${bound("timezone")} />
        <div class="span">
          <${Tick} value=${retweets.value === "false"} onChange=${(leave) => retweets.onChange(leave ? "false" : undefined)}>Leave out retweets<//>
        </div>
        ${children}
      </div>
    </details>`;
}
