import { useEffect, useReducer, useState } from "preact/hooks";
import { connect, type Status } from "../shared/connection";
import { type Fix, freshFor, isOpen, type Order, type OrderMessage, type Stop } from "../shared/wire";
import type { Link } from "./link";

/** An order, and the position of the rider who has it now. */
export interface Delivery {
  order: Order;
  fix?: Fix;
}

export function nextStop(order: Order): Stop {
  return order.state === "PICKED_UP" ? "dropoff" : "pickup";
}

export function isOld(fix: Fix, time: number): boolean {
  return time - fix.ts >= freshFor;
}

/** Names one rider's turn with the order. Nothing that was known of an earlier turn holds for a later one. */
export function turn(order: Order): string {
  return `${order.rider} ${order.assigned_at}`;
}

/** Applies a message. One connection never goes backwards, but the next may reach a node that is a moment behind. */
export function hear(known: Delivery | undefined, message: OrderMessage): Delivery | undefined {
  if (message.type === "state") {
    if (known && message.version < known.order.version) return known;
    return { order: message, fix: known && turn(known.order) === turn(message) ? known.fix : undefined };
  }
  if (!known) return undefined;
  switch (message.type) {
    case "position":
      return known.order.rider && message.ts > (known.fix?.ts ?? 0) ? { ...known, fix: message } : known;
    case "eta":
      return { ...known, order: { ...known.order, eta: message.eta } };
    case "arrival":
      return { ...known, order: { ...known.order, near: message.near } };
    default:
      return known;
  }
}

const notAuthorized = 0x87;

/** Follows a link's order until it ends. */
export function useDelivery(link: Link): { status: Status; delivery?: Delivery } {
  const [status, setStatus] = useState<Status>("connecting");
  const [delivery, dispatch] = useReducer(hear, undefined);
  const ended = status === "refused" || (delivery && !isOpen(delivery.order));
  useEffect(() => {
    if (ended) return;
    // The library's own resubscribing gives up on a topic after one failure, and tells nobody.
    const client = connect(link.key, setStatus, { resubscribe: false });
    client.on("connect", () =>
      client.subscribe(`orders/${link.order}`, (_error, _granted, suback) => {
        if (suback?.granted[0] === notAuthorized) setStatus("refused");
      }),
    );
    client.on("message", (_topic, payload) => dispatch(JSON.parse(payload.toString())));
    return () => void client.end(true);
  }, [link, ended]);
  return { status, delivery };
}
