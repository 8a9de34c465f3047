import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the components, and redraws those that use it. */
export class Store<T> {
  #listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  listen(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setValue] = useState(store.value);
  useLayoutEffect(() => {
    setValue(store.value);
    return store.listen(setValue);
  }, [store]);
  return store.value;
}
