// The fields that say how files are read. Their labels are the names that messages use.

import { html } from "../view.js";
import { capital, ZONES } from "../words.js";
import { Input, OpenSelect, Select } from "./controls.js";

const ROLES = ["text", "date", "author", "id", "language"];
const WHOLE_LINES = "0";
const AUTOMATIC = [undefined, "Automatic"];
const DATE_ORDERS = [["dmy", "Day first: 31/12/2024"], ["mdy", "Month first: 12/31/2024"], ["ymd", "Year first: 24/12/31"]];
const ENCODINGS = Object.entries({
  "utf-8": "Unicode", "utf-16": "Unicode", cp1252: "Western European", cp1250: "Central European",
  cp1251: "Cyrillic", cp1253: "Greek", cp1254: "Turkish", cp1255: "Hebrew", cp1256: "Arabic",
  gb18030: "Simplified Chinese", big5hkscs: "Traditional Chinese", cp932: "Japanese", cp949: "Korean",
}).map(([code, name]) => [code, `${name} (${code})`]);

// With a preview the columns are chosen from its list, and without one they are typed.
export function ReadOptions({ preview, value: options, onChange }) {
  const bound = (name) => ({ value: options[name], onChange: (value) => onChange({ ...options, [name]: value }) });
  function column(role) {
    const label = `${capital(role)} column`;
    const { value, onChange: set } = bound(`${role}_column`);
    if (!preview) return html`<${Input} label=${label} placeholder="Automatic" value=${value} onChange=${(name) => set(name || undefined)} />`;
    const taken = value === undefined && preview.roles[role];
    const choices = [
      taken ? [undefined, `${taken} (automatic)`] : AUTOMATIC,
      ...preview.columns.map(([name, cell]) => [name, cell ? `${name} — ${cell}` : name]),
      role === "text" ? [WHOLE_LINES, "Whole lines"] : ["", "None"],
    ];
    return html`<${Select} label=${label} options=${choices} value=${value} onChange=${set} />`;
  }
  return html`
    ${ROLES.map(column)}
    <${Select} label="Date order" options=${[AUTOMATIC, ...DATE_ORDERS]} ...${bound("date_order")} />
    <${Select} label="Time zone" options=${[[undefined, "UTC, unless stated"], ...ZONES]} ...${bound("timezone")} />
    <${OpenSelect} label="Encoding" options=${[AUTOMATIC, ...ENCODINGS]} ...${bound("encoding")} />`;
}
