/** What a tracking link holds. The key is a secret: it goes in the MQTT password and the Authorization header, and nowhere else. */
export interface Link {
  key: string;
  order: string;
}

/** Reads a URL's fragment. Chat apps take the punctuation after a link to be part of it, so whatever follows the key is dropped. */
export function readLink(fragment: string): Link | undefined {
  const [, key, id] = fragment.match(/^#(([\w-]+)\.[\w-]+)/) ?? [];
  if (!key || !id) return undefined;
  try {
    const bytes = Uint8Array.from(atob(id.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
    return { key, order: new TextDecoder().decode(bytes) };
  } catch {
    return undefined;
  }
}
