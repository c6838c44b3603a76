// Where the user is. The part of the address after # names the screen and holds its settings.

import { Store } from "./store.js";

function read() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { path: path || "/", query: new URLSearchParams(query) };
}

export const address = new Store(read());
addEventListener("hashchange", () => address.set(read()));

// A list repeats its name, and null or undefined is left out.
export function withQuery(path, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null));
  return query.size ? `${path}?${query}` : path;
}

export const link = (path, values) => `#${withQuery(path, values)}`;

export function go(path, values) {
  location.hash = link(path, values);
}

// Changes the address without a new step for the Back button.
export function replace(path, values) {
  history.replaceState(null, "", link(path, values));
  address.set(read());
}

// Returns the screen's settings, a `bound` like `useForm`'s, and `change` for several at once. Only `lists` may repeat.
export function useSettings(lists = []) {
  const { path, query } = address.use();
  const settings = { ...Object.fromEntries(query), ...Object.fromEntries(lists.map((name) => [name, query.getAll(name)])) };
  const change = (changes) => {
    replace(path, Object.fromEntries(Object.entries({ ...settings, ...changes }).filter(([, value]) => value)));
  };
  return [settings, (name) => ({ value: settings[name], onChange: (value) => change({ [name]: value }) }), change];
}
