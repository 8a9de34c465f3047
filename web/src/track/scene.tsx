import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Delivery } from "./delivery";
import type { Drawing } from "./drawing";
import { Carrier, Icon } from "./icons";
import type { Link } from "./link";

/** The map. Its code is most of the page's weight, so it is fetched only once there is something to draw. */
export function Scene({ link, delivery, time }: { link: Link; delivery: Delivery; time: number }): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const [drawing, setDrawing] = useState<Drawing>();
  const [failed, setFailed] = useState(false);
  const [strayed, setStrayed] = useState(false);

  useEffect(() => {
    const element = container.current as HTMLElement;
    const opening = hasWebGL()
      ? import("./drawing").then(({ Drawing }) => Drawing.open(element, link, delivery, setStrayed))
      : Promise.reject();
    opening.then(setDrawing, () => setFailed(true));
    return () => void opening.then((opened) => opened.close()).catch(() => {});
  }, [link]);
  useEffect(() => drawing?.show(delivery, time), [drawing, delivery, time]);

  return (
    <div class="scene">
      <div class="map" ref={container} hidden={failed} />
      <div class={drawing ? "cover lifted" : "cover"}>
        <Carrier />
        {failed && <p class="soft">The map can’t be shown here, but this page stays up to date.</p>}
      </div>
      {strayed && (
        <button type="button" class="button recentre" onClick={() => drawing?.camera.recentre()}>
          <Icon name="frame" />
          Recentre
        </button>
      )}
    </div>
  );
}

function hasWebGL(): boolean {
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null;
}
