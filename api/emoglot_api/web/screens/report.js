import { save, text } from "../api.js";
import { Button } from "../parts/controls.js";
import { Card, Loaded } from "../parts/layout.js";
import { useLoad } from "../requests.js";
import { html } from "../view.js";

export function Report({ job }) {
  const load = useLoad((signal) => text(`jobs/${job.id}/report`, { signal }), []);
  return html`<${Card}><${Loaded} load=${load}>${(page) => html`<iframe title="The report" sandbox="allow-downloads" srcdoc=${page} />`}<//><//>`;
}
