import type { JSX } from "preact";
import { useEffect } from "preact/hooks";

/** The heading, which is also the tab's title. It is read aloud from a region that outlives it, so that the end is heard too. */
export function Title({ text }: { text: string }): JSX.Element {
  useEffect(() => {
    document.title = text;
    (document.getElementById("news") as HTMLElement).textContent = text;
  }, [text]);
  return <h1>{text}</h1>;
}
