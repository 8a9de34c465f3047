import { Marker } from "maplibre-gl";
import { type JSX, render } from "preact";
import type { Stop } from "../shared/wire";
import { Icon } from "./icons";

function marker(kind: string, label: string, content: JSX.Element): Marker {
  const element = Object.assign(document.createElement("div"), { className: kind });
  element.setAttribute("role", "img");
  element.setAttribute("aria-label", label);
  render(content, element);
  return new Marker({ element, subpixelPositioning: true });
}

export function pin(stop: Stop): Marker {
  const label = stop === "pickup" ? "Restaurant" : "Your door";
  return marker(
    `pin ${stop}`,
    label,
    <span>
      <Icon name={stop === "pickup" ? "cutlery" : "home"} />
      <b>{label}</b>
    </span>,
  );
}

export function puck(): Marker {
  return marker(
    "puck",
    "Your rider",
    <>
      <i class="heading" />
      <span class="face">
        <Icon name="scooter" />
      </span>
    </>,
  );
}

/** Points the puck the way that the rider is going, by the shorter turn. */
export function steer(puck: Marker, bearing: number): void {
  const { style, classList } = puck.getElement();
  const before = Number.parseFloat(style.getPropertyValue("--heading") || `${bearing}`);
  const turn = bearing - before - 360 * Math.round((bearing - before) / 360);
  style.setProperty("--heading", `${before + turn}deg`);
  classList.add("steered");
  if (Math.abs(Math.sin((bearing * Math.PI) / 180)) > 0.3) classList.toggle("westward", bearing < 0);
}
