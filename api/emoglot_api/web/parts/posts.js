// A post's text and its labels.

import { html } from "../view.js";
import { capital, labelName, postTime } from "../words.js";
import { Table } from "./layout.js";

// Mentions, links and "RT" are in Latin letters whatever language the post is in.
const MARKS = /(\bRT\b|@[\w.-]*\w(?:@[\w.-]*\w)?|(?:https?:\/\/|www\.)\S+)/;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

// The direction of most of the words. Hashtags count only where there is nothing else.
function direction(prose) {
  const all = prose.match(/#?\p{L}[\p{L}\p{M}_]*/gu) ?? [];
  const plain = all.filter((word) => word[0] !== "#");
  const words = plain.length ? plain : all;
  const leftward = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return leftward > 0 && 2 * leftward >= words.length ? "rtl" : "ltr";
}

export function PostText({ text, language }) {
  const pieces = text.split(MARKS); // the odd ones are marks
  const prose = pieces.filter((_, n) => n % 2 === 0).join(" ");
  const shown = pieces.map((piece, n) => (n % 2 ? html`<bdi dir="ltr" class="mark">${piece}</bdi>` : piece));
  return html`<p class="post" dir=${direction(prose)} lang=${language ?? ""}>${shown}</p>`;
}

// The colours of the report's figures, by a label's place among the job's labels.
const PALETTE = ["#d55e00", "#009e73", "#cc79a7", "#e69f00", "#0072b2", "#56b4e9", "#882255", "#999933"];

export function tint(label, labels) {
  const hues = labels.filter((name) => !/^(neutral$|sentiment_)/.test(name));
  return { "--tint": PALETTE[hues.indexOf(label) % PALETTE.length] ?? "#7b8794" };
}

export function Label({ label, labels, children }) {
  return html`<span class="label" style=${tint(label, labels)}>${labelName(label)}${children}</span>`;
}

export const labelOptions = (labels) => labels.map((label) => [label, capital(labelName(label))]);

export function FirstPosts({ posts }) {
  const rows = posts.map((post, key) => ({
    key,
    cells: [
      html`<${PostText} text=${post.text.length > 400 ? `${post.text.slice(0, 400)}…` : post.text} />`,
      post.created_at && html`<span class="whole">${postTime(post.created_at)}</span>`,
      post.author && html`<bdi>${post.author}</bdi>`,
      html`<bdi>${post.id}</bdi>`,
    ],
  }));
  return html`<div class="first-posts"><${Table} name="The first posts" headings=${["Text", "Date", "Author", "Id"]} rows=${rows} /></div>`;
}
