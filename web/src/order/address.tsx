// Where the food should go: a point on the map, the phone's own position, or coordinates.
import type { Map as MapLibre } from "maplibre-gl";
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../shared/icons";
import { useCart } from "./cart";
import { Screen } from "./parts";
import { readPlace, replace, useView, written } from "./view";

export function Address() {
  const cart = useCart();
  const first = readPlace(useView().at) ?? cart.address;
  const [text, setText] = useState(first ? written(first) : "");
  const [trouble, setTrouble] = useState("");
  const [failed, setFailed] = useState(false);
  const container = useRef<HTMLDivElement>(null);
  const map = useRef<MapLibre | undefined>(undefined);
  const typed = useRef(first);

  useEffect(() => {
    const element = container.current as HTMLElement;
    const opening = import("../shared/basemap").then(async ({ createMap }) => {
      const made = await createMap(element, {
        dragRotate: false,
        maxPitch: 0,
        locale: { "Map.Title": "Map to choose the address on" },
      });
      if (typed.current) made.map.jumpTo({ center: typed.current, zoom: 15.5 });
      else if (made.bounds) made.map.fitBounds(made.bounds, { animate: false });
      made.map.touchZoomRotate.disableRotation();
      made.map.on("click", ({ lngLat }) => made.map.easeTo({ center: lngLat }));
      map.current = made.map;
      return made.map.on("move", (event) => {
        const { lat, lng } = made.map.getCenter().wrap();
        if (!("typed" in event) && made.map.isMoving()) setText(written({ lat, lon: lng }));
      });
    });
    opening.catch(() => setFailed(true));
    return () => void opening.then(() => map.current?.remove(), Boolean);
  }, []);

  const type = (text: string) => {
    setText(text);
    setTrouble("");
    typed.current = readPlace(text);
    if (typed.current) map.current?.jumpTo({ center: typed.current, zoom: 15.5 }, { typed: true });
  };
  const locate = () =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => type(written({ lat: coords.latitude, lon: coords.longitude })),
      () => setTrouble("Your location isn’t available. Move the map instead."),
      { enableHighAccuracy: true, timeout: 15_000 },
    );
  const choose = (event: Event) => {
    event.preventDefault();
    const address = readPlace(text);
    if (!address) return setTrouble("Move the map, or type a latitude and longitude such as 17.7254, 83.3.");
    cart.amend({ address });
    replace({});
  };
  return (
    <Screen
      title="Where should it go?"
      back={cart.address && {}}
      foot={
        <button type="submit" form="address" class="button primary">
          Deliver here
        </button>
      }
    >
      <div class="picker" hidden={failed}>
        <div ref={container} />
        <Icon name="pin" />
      </div>
      <p class="soft">{failed ? "The map can’t be shown here." : "Move the map until the pin is at your door."}</p>
      <form id="address" class="inline" onSubmit={choose}>
        <input
          class="field"
          aria-label="Latitude and longitude"
          placeholder="Latitude, longitude"
          value={text}
          onInput={(event) => type(event.currentTarget.value)}
        />
        <button type="button" class="button" onClick={locate}>
          Use my location
        </button>
      </form>
      {trouble && (
        <p class="notice bad" role="alert">
          {trouble}
        </p>
      )}
    </Screen>
  );
}
