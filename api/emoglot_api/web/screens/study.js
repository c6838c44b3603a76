// What the Findings and Report tabs share: the choice of posts, groups and checked samples.

import { useSettings } from "../address.js";
import { Tick } from "../parts/controls.js";
import { Loaded } from "../parts/layout.js";
import { SampleTicks, usableIds } from "../parts/samples.js";
import { Counting, Filters, SELECTION_LISTS, selectionQuery, Terms } from "../parts/selection.js";
import { useGet } from "../requests.js";
import { html } from "../view.js";

const NO_SAMPLE = "none"; // in the address, where an empty list would mean the usual samples

// `children` gets the API's query for the choice, and `bound` for settings of its own.
export function Study({ job, choices, grouped = true, corrected = true, children }) {
  const [settings, bound, change] = useSettings([...SELECTION_LISTS, "sample", "on"]);
  const layout = (samples) => {
    const ids = settings.sample.length ? settings.sample.filter((id) => id !== NO_SAMPLE).map(Number) : usableIds(samples, job);
    const { by, ...posts } = selectionQuery(settings);
    const query = { ...posts, by: grouped ? by : undefined, sample: corrected ? ids : undefined, pseudonymise: settings.pseudonymise };
    return html`
      <div class="split">
        <section class="card side" aria-label="Posts and groups">
          <div class="fields">
            ${grouped && html`<${Terms} names=${["Group by", "And by"]} choices=${choices} ...${bound("by")} />`}
            <${Filters} choices=${choices} ...${bound("where")} />
            ${corrected && html`
              <${SampleTicks} legend="Correct with" job=${job} samples=${samples} value=${ids}
                onChange=${(chosen) => change({ sample: chosen.length ? chosen : [NO_SAMPLE] })} />`}
            <${Counting} choices=${choices} bound=${bound}>
              <div class="span"><${Tick} ...${bound("pseudonymise")}>Use pseudonyms<//></div>
            <//>
          </div>
        </section>
        ${children({ query, bound, change })}
      </div>`;
  };
  return html`<${Loaded} load=${useGet(`corpora/${job.corpus_id}/samples`)}>${layout}<//>`;
}
