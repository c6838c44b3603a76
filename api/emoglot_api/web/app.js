// Every request goes to the public API, and every text reaches the page through textContent.

const $ = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 10 ? 1 : 0 });
const time = (iso) => (iso ? new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "");
const isActive = (job) => job.state === "queued" || job.state === "running";

const corpusNames = new Map();
let chosenFiles = [];
let draftCorpus = null;
let report = null;
let refreshTimer;

async function api(path, { method = "GET", json, files } = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.token}` };
  let body;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json);
  } else if (files) {
    body = new FormData();
    for (const file of files) body.append("file", file);
  }
  const response = await fetch(`v1/${path}`, { method, headers, body }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    signOut();
    throw new Error("That token is not valid.");
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered ${response.status}.`);
}

const get = async (path, options) => (await api(path, options)).json();

function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}

// Runs an action once at a time, and shows its failure. `disabled` would drop the keyboard's focus.
function on(element, type, action) {
  let busy = false;
  element.addEventListener(type, async (event) => {
    event.preventDefault();
    if (busy) return;
    const button = event.submitter ?? element;
    busy = true;
    button.setAttribute("aria-disabled", "true");
    showError("");
    try {
      await action(event);
    } catch (error) {
      showError(error.message);
    } finally {
      busy = false;
      button.removeAttribute("aria-disabled");
    }
  });
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text ?? "", dir: "auto", className });
}

function fillTable(body, rows) {
  body.replaceChildren(...rows.map((cells) => {
    const row = document.createElement("tr");
    row.append(...cells.map((cell) => element("td", cell)));
    return row;
  }));
}

function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Signing in

function signOut() {
  sessionStorage.removeItem("token");
  clearTimeout(refreshTimer);
  corpusNames.clear();
  chosenFiles = [];
  draftCorpus = report = null;
  for (const id of ["jobs", "schedules", "preview", "notes", "upload-status", "report-holder"]) $(id).replaceChildren();
  for (const id of ["signed-in", "sign-out", "report", "start", "reading"]) $(id).hidden = true;
  $("sign-in").hidden = false;
  $("token").focus();
}

async function enter() {
  const pipelines = await get("pipelines");
  $("pipeline").replaceChildren(...pipelines.map(({ name }) => new Option(name, name, false, name === "default")));
  $("sign-in").hidden = true;
  $("signed-in").hidden = $("sign-out").hidden = false;
  $("files").focus();
  await refresh();
}

on($("sign-in"), "submit", () => {
  sessionStorage.token = $("token").value.replace(/[^!-~]/g, "");
  $("token").value = "";
  return enter();
});
on($("sign-out"), "click", () => discard().finally(signOut));

// Uploading

async function discard() {
  const id = draftCorpus;
  draftCorpus = null;
  $("start").hidden = $("reading").hidden = true;
  $("upload-status").textContent = "";
  if (id) await api(`corpora/${id}`, { method: "DELETE" });
}

async function upload(files) {
  if (!files.length) return;
  chosenFiles = [...files];
  $("files").value = "";
  await discard();
  const name = chosenFiles.map((file) => file.name).join(", ").slice(0, 200);
  const options = new URLSearchParams([...new FormData($("reading"))].filter(([, value]) => value));
  $("upload-status").textContent = `Reading ${name}…`;
  try {
    draftCorpus = (await get("corpora", { method: "POST", json: { name } })).id;
    const read = await get(`corpora/${draftCorpus}/posts?${options}`, { method: "POST", files: chosenFiles });
    const posts = await get(`corpora/${draftCorpus}/posts?limit=5`);
    $("notes").replaceChildren(
      ...read.notes.map((note) => element("li", note, "quiet")),
      ...read.problems.map((problem) => element("li", problem, "problem")),
    );
    fillTable($("preview"), posts.map((post) => [post.id, post.text.slice(0, 300), time(post.created_at), post.author]));
    $("upload-status").textContent = `Read ${number(read.posts)} posts. Check that the first ones look right.`;
    $("start").hidden = false;
    $("pipeline").focus();
  } catch (error) {
    await discard().catch(() => {});
    $("reading-options").open = true;
    throw error;
  } finally {
    $("reading").hidden = !sessionStorage.token;
  }
}

function choose(files) {
  $("reading").reset();
  return upload(files);
}

on($("files"), "change", () => choose($("files").files));
on($("reading"), "submit", () => upload(chosenFiles));
on($("discard"), "click", () => discard().then(() => $("files").focus()));
on($("drop"), "drop", (event) => choose(event.dataTransfer.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  $("drop").addEventListener(type, (event) => {
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
  });
}

on($("start"), "submit", async () => {
  await api("jobs", { method: "POST", json: { corpus_id: draftCorpus, pipeline: $("pipeline").value } });
  draftCorpus = null;
  await discard();
  await refresh();
  $("jobs-heading").focus();
});

// Jobs and schedules

function describe(job) {
  const parts = [`Job ${job.id}`, job.pipeline, `${number(job.finished)} of ${number(job.posts)} posts`];
  if (job.statuses.failed) parts.push(`${number(job.statuses.failed)} failed`);
  if (job.waiting) parts.push(`waiting: ${job.waiting}`);
  if (job.seconds_left !== null) {
    const left = job.seconds_left < 120 ? `${Math.ceil(job.seconds_left)} s` : `${number(job.seconds_left / 60)} min`;
    parts.push(`${number(job.posts_per_second)} posts/s`, `${left} left`);
  }
  return [...parts, job.error ?? time(job.finished_at)].filter(Boolean).join(" · ");
}

async function download(id, format) {
  const response = await api(`jobs/${id}/export?format=${format}&partial=true`);
  const partial = response.headers.get("Emoglot-State") === "done" ? "" : "-partial";
  save(await response.blob(), `job-${id}${partial}.${format}`);
  const notes = JSON.parse(response.headers.get("Emoglot-Notes"));
  $(`job-${id}`).querySelector(".download-notes").textContent = notes.join(" ");
}

function newJobItem(id) {
  const item = $("job").content.firstElementChild.cloneNode(true);
  const change = (verb) => async () => {
    await api(`jobs/${id}/${verb}`, { method: "POST" });
    await refresh();
    item.querySelector("button:not([hidden])")?.focus();
  };
  const actions = {
    report: () => showReport(id),
    csv: () => download(id, "csv"),
    xlsx: () => download(id, "xlsx"),
    cancel: change("cancel"),
    retry: change("retry"),
  };
  for (const button of item.querySelectorAll("button")) on(button, "click", actions[button.dataset.action]);
  item.id = `job-${id}`;
  item.querySelector("progress").ariaLabel = `Job ${id}`;
  return item;
}

// Items are updated in place, so that the focus stays where it is.
function showJobs(jobs) {
  for (const job of jobs.toReversed()) {
    let item = $(`job-${job.id}`);
    if (!item) $("jobs").prepend((item = newJobItem(job.id)));
    item.querySelector("b").textContent = corpusNames.get(job.corpus_id);
    Object.assign(item.querySelector(".state"), { textContent: job.state, className: `state ${job.state}` });
    Object.assign(item.querySelector("progress"), { max: job.posts, value: job.finished, hidden: job.state === "done" });
    item.querySelector(".detail").textContent = describe(job);
    const hasRows = !isActive(job) && job.finished > 0;
    const shown = {
      report: job.state === "done",
      csv: hasRows,
      xlsx: hasRows,
      cancel: isActive(job),
      retry: job.state === "failed" || job.state === "cancelled",
    };
    for (const button of item.querySelectorAll("button")) button.hidden = !shown[button.dataset.action];
  }
  const ids = new Set(jobs.map((job) => `job-${job.id}`));
  for (const item of [...$("jobs").children]) if (!ids.has(item.id)) item.remove();
  $("no-jobs").hidden = jobs.length > 0;
}

async function refresh() {
  let pause = 3000;
  try {
    const [jobs, schedules] = await Promise.all([get("jobs?limit=30"), get("schedules")]);
    for (const { corpus_id: id } of [...jobs, ...schedules]) {
      if (!corpusNames.has(id)) corpusNames.set(id, (await get(`corpora/${id}`)).name);
    }
    if (!sessionStorage.token) return;
    showJobs(jobs);
    fillTable($("schedules"), schedules.map((s) => [
      corpusNames.get(s.corpus_id), s.pipeline, `${s.cron} (${s.timezone})`, time(s.next_run_at), s.last_note,
    ]));
    $("no-schedules").hidden = schedules.length > 0;
    $("schedules-table").hidden = !schedules.length;
    if (jobs.some(isActive)) pause = 700;
  } finally {
    clearTimeout(refreshTimer);
    if (sessionStorage.token) refreshTimer = setTimeout(() => refresh().catch((e) => showError(e.message)), pause);
  }
}

// The report

async function showReport(id, files) {
  const response = await api(`jobs/${id}/report`, files ? { method: "POST", files } : {});
  report = { id, html: await response.text() };
  $("report-heading").textContent = `Report on job ${id}`;
  $("report").hidden = false;
  // A new frame each time: Chromium leaves one blank that was loaded while it was hidden.
  const frame = Object.assign(document.createElement("iframe"), { id: "report-frame", title: "The report" });
  frame.sandbox = "allow-downloads";
  frame.srcdoc = report.html;
  $("report-holder").replaceChildren(frame);
  $("report-heading").focus();
  $("report").scrollIntoView();
}

on($("save-report"), "click", () => save(new Blob([report.html], { type: "text/html" }), `job-${report.id}.html`));
on($("save-sample"), "click", async () => save(await (await api(`jobs/${report.id}/sample`)).blob(), `job-${report.id}-check.xlsx`));
on($("checked"), "change", () => {
  const files = [...$("checked").files];
  $("checked").value = "";
  return files.length && showReport(report.id, files);
});

if (sessionStorage.token) enter().catch((error) => showError(error.message));
else signOut();
