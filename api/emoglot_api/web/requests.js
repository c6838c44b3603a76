// How screens load what they show, and carry out what the user asks for.

import { api } from "./api.js";
import { Store } from "./store.js";
import { useEffect, useId, useRef, useState } from "./view.js";

const RETRY_MS = 2000;
const PAGE_ITEMS = 20;

// The loads that are failing and will be tried again, each with its message.
export const outages = new Store({});

function noteOutage(id, message) {
  const { [id]: before, ...others } = outages.value;
  if (before !== message) outages.set(message ? { ...others, [id]: message } : others);
}

// Loads again when `inputs` change, and `every(data)` milliseconds after each answer.
// While `stale` is true, `data` is the answer to earlier inputs.
export function useLoad(load, inputs, { every, delay = 0 } = {}) {
  const id = useId();
  const key = JSON.stringify(inputs);
  const [answer, setAnswer] = useState({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const stopped = new AbortController();
    let timer = setTimeout(attempt, delay);
    async function attempt() {
      let pause;
      try {
        const data = await load(stopped.signal);
        if (stopped.signal.aborted) return;
        setAnswer({ key, data });
        noteOutage(id, undefined);
        pause = every?.(data);
      } catch (error) {
        if (stopped.signal.aborted || error.name === "AbortError") return;
        if (error.passing || (every && error.status >= 500)) pause = RETRY_MS;
        else setAnswer({ key, error });
        noteOutage(id, pause && error.message);
      }
      if (pause) timer = setTimeout(attempt, pause);
    }
    return () => {
      stopped.abort();
      clearTimeout(timer);
      noteOutage(id, undefined);
    };
  }, [key, round]);

  const stale = answer.key !== key;
  return { data: answer.data, error: stale ? null : answer.error, stale, reload: () => setRound((n) => n + 1) };
}

export function useGet(path, { query, token, ...timing } = {}) {
  return useLoad((signal) => api(path, { query, token, signal }), [path, query], timing);
}

// A list that the API gives newest first, a page at a time. `older` and `newer` are null at its ends.
export function usePages(path, query, every) {
  const [befores, setBefores] = useState([]);
  const load = useGet(path, { query: { ...query, before: befores.at(-1), limit: PAGE_ITEMS + 1 }, every });
  const data = load.data?.slice(0, PAGE_ITEMS);
  return {
    ...load,
    data,
    older: load.data?.length > PAGE_ITEMS ? () => load.stale || setBefores([...befores, data.at(-1).id]) : null,
    newer: befores.length ? () => setBefores(befores.slice(0, -1)) : null,
  };
}

// Runs one action at a time: `run` does nothing while an earlier one is under way.
export function useActions() {
  const running = useRef(false);
  const [state, setState] = useState({});
  async function run(action) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      setState({ result: await action() });
    } catch (error) {
      setState(error.name === "AbortError" ? {} : { error });
    } finally {
      running.current = false;
    }
  }
  return { ...state, run };
}
