// A value that lives outside the screens, and redraws those that use it.

import { useLayoutEffect, useState } from "./view.js";

export class Store {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener({});
  }

  use() {
    const [, redraw] = useState();
    useLayoutEffect(() => {
      this.#listeners.add(redraw);
      return () => this.#listeners.delete(redraw);
    }, []);
    return this.value;
  }
}
