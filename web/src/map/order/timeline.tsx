import type { ComponentChildren } from "preact";
import { clock, states } from "../../shared/format";
import type { Order } from "../../shared/wire";
import { RiderLink } from "../parts";

export interface Step extends Order {
  type: string;
  at: number;
  role: string;
  by: string;
  from_door_m?: number;
}

const moves: Record<string, string> = {
  import: "Order received",
  place: "Order placed",
  pay: "Paid",
  remind: "Restaurant reminded to answer",
  escalate: "Still unanswered, and passed to support",
  rescue: "Rescued food handed to this order",
  withdraw: "Withdrawn by the restaurant",
  accept: "Accepted",
  reject: "Rejected",
  ready: "Food ready",
  near_pickup: "Rider reached the restaurant",
  pickup: "Picked up",
  near_dropoff: "Rider reached the door",
  deliver: "Delivered",
  unassign: "Rider taken off",
  resequence: "Moved among the rider’s stops",
  cancel: "Cancelled",
};

function describe({ type, rider, state, from_door_m }: Step, before?: Step): ComponentChildren {
  const link = rider && <RiderLink id={rider} />;
  if (type === "assign") return [before?.rider ? "Reassigned to " : "Assigned to ", link];
  if (type === "import" && rider) return ["Order received, for ", link];
  if (from_door_m !== undefined) return `Delivered, ${from_door_m} m from the door`;
  return moves[type] ?? states[state][0];
}

function mover({ role, by }: Step): string {
  if (role === "tracker") return "seen from their position";
  return by === role ? `by ${by}` : `by ${by} (${role})`;
}

export function Timeline({ steps }: { steps: Step[] }) {
  return (
    <ol class="timeline" aria-label="Timeline">
      {steps.map((step, i) => (
        <li key={step.version + step.type} class={i === steps.length - 1 ? states[step.state][1] || "brand" : ""}>
          <div>
            <p>{describe(step, steps[i - 1])}</p>
            <p class="soft small">{mover(step)}</p>
          </div>
          <time>{clock(step.at, true)}</time>
        </li>
      ))}
    </ol>
  );
}
