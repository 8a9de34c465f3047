import type { JSX } from "preact";

const paths = {
  receipt: "M6 3.5h12v17l-3-1.8-3 1.8-3-1.8-3 1.8zM9.5 8.5h5M9.5 12.5h5",
  pot: "M3 11.5h18M5 11.5V17a3 3 0 0 0 3 3h8a3 3 0 0 0 3-3v-5.5M8.5 8c-1.2-1.5 1.2-2 0-3.5M12 8c-1.2-1.5 1.2-2 0-3.5M15.5 8c-1.2-1.5 1.2-2 0-3.5",
  scooter:
    "M1.5 16a4.2 4.2 0 0 1 4.2-4.2h5v2.4h2.7l3.4-4.3-.7-3.6h-2.3a.9.9 0 0 1 0-1.8h3a.9.9 0 0 1 .9.7l1.1 5.2-4.5 5.6zM3.6 17h1.7a1.2 1.2 0 0 0 2.4 0h1.7a2.9 2.9 0 0 1-5.8 0M16 16.8a3.1 3.1 0 1 0 6.2 0 3.1 3.1 0 1 0-6.2 0m1.7 0a1.4 1.4 0 1 1 2.8 0 1.4 1.4 0 1 1-2.8 0M3.5 5.5h4.5a1 1 0 0 1 1 1v4.3H2.5V6.5a1 1 0 0 1 1-1",
  home: "M3.5 11 12 4l8.5 7M6 9.5V20h12V9.5M10.2 20v-5.2h3.6V20",
  cutlery: "M5.5 3.5V8a3 3 0 0 0 6 0V3.5M8.5 3.5v17M18 20.5v-17c-2.4 1.5-3.3 5-3.3 10H18",
  check: "m5.5 12.5 4.3 4.3 8.7-9.3",
  cross: "m7 7 10 10M17 7 7 17",
  question: "M8.5 9a3.5 3.5 0 1 1 5.3 3c-1.1.7-1.8 1.3-1.8 2.5M12 18.4v.1",
  frame:
    "M4 9V6a2 2 0 0 1 2-2h3M15 4h3a2 2 0 0 1 2 2v3M20 15v3a2 2 0 0 1-2 2h-3M9 20H6a2 2 0 0 1-2-2v-3M10 12a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={name === "scooter" ? "icon solid" : "icon"} viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}

/** A tiffin carrier, which stands where there is no map. */
export function Carrier({ mark }: { mark?: IconName }): JSX.Element {
  return (
    <div class="carrier">
      <svg viewBox="0 0 160 160" aria-hidden="true">
        <circle class="disc" cx="80" cy="80" r="80" />
        <ellipse class="shade" cx="80" cy="131" rx="42" ry="4" />
        <path class="wire" d="M44 116V62c0-12 8-20 20-20h32c12 0 20 8 20 20v54M68 42v-5a12 12 0 0 1 24 0v5" />
        <path class="lid" d="M53 58c2-6 8-8 14-8h26c6 0 12 2 14 8z" />
        {[58, 82, 106].map((y) => (
          <g key={y} transform={`translate(50 ${y})`}>
            <path class="tin" d="M0 0h60v15a8 8 0 0 1-8 8H8a8 8 0 0 1-8-8z" />
            <rect class="lid" x="-2" width="64" height="5" rx="2.5" />
            <path class="shine" d="M9 10v6" />
          </g>
        ))}
        <path class="wire" d="M44 116h5M116 116h-5" />
      </svg>
      {mark && (
        <span class={`mark ${mark}`}>
          <Icon name={mark} />
        </span>
      )}
    </div>
  );
}
