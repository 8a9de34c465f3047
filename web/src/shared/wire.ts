// What the server sends. docs/protocol.md says what it means.

export interface Place {
  lat: number;
  lon: number;
}

export interface Fix extends Place {
  ts: number;
  acc?: number;
  speed?: number;
  bearing?: number;
}

export type State = "PLACED" | "PAID" | "ACCEPTED" | "READY" | "PICKED_UP" | "DELIVERED" | "REJECTED" | "CANCELLED";

/** The two places of an order, by the names of their fields. */
export type Stop = "pickup" | "dropoff";

/** Through a tracking link, an order that has ended has only its id, state and version. */
export interface Order {
  id: string;
  state: State;
  version: number;
  customer?: string;
  restaurant?: string;
  rider?: string;
  pickup?: Place;
  dropoff?: Place;
  placed_at?: number;
  ready_at?: number;
  assigned_at?: number;
  eta?: number;
  promised_at?: number;
  near?: Stop;
  track_url?: string;
}

/** A newer server may send other types, which a page must ignore. */
export type OrderMessage =
  | ({ type: "state" } & Order)
  | ({ type: "position" } & Fix)
  | { type: "eta"; eta: number }
  | { type: "arrival"; near: Stop; at: number };

/** A position is fresh while it is younger than this many milliseconds. */
export const freshFor = 30_000;

export function isOpen(order: Order): boolean {
  return !["DELIVERED", "REJECTED", "CANCELLED"].includes(order.state);
}
