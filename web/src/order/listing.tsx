// Who can deliver to the address now, and what else is on offer there.
import { useState } from "preact/hooks";
import { get, useGet, useLoad, v1 } from "../shared/api";
import { IconButton, Pending } from "../shared/controls";
import { clock, distance, money } from "../shared/format";
import { Icon } from "../shared/icons";
import { pause } from "../shared/retry";
import { signOut } from "../shared/session";
import { stages } from "../shared/stages";
import { type Bill, isOpen, type Order, type Place } from "../shared/wire";
import { useCart } from "./cart";
import { BasketLink, Screen } from "./parts";
import { href, written } from "./view";

interface Listed {
  id: string;
  name: string;
  distance_m: number;
  minutes: number;
  delivery_fee: number;
  surge_fee?: number;
  notice?: string;
  /** Those that the search matched. */
  dishes?: string[];
}

interface Rescue extends Pick<Bill, "items" | "total" | "currency"> {
  id: string;
  restaurant_name: string;
  usual_total: number;
  expires_at: number;
}

const dishesOf = (items: Bill["items"] = []): string => items.map(({ name, quantity }) => `${quantity} × ${name}`).join(", ");

export function Listing({ address }: { address: Place }) {
  const cart = useCart();
  const [text, setText] = useState("");
  const path = v1`/restaurants?lat=${address.lat}&lon=${address.lon}&q=${text.trim()}`;
  const leave = () => {
    cart.amend({ address: undefined, restaurant: undefined, items: [] }); // the next person at this browser sees none of it
    signOut();
  };
  return (
    <Screen
      title="Restaurants"
      aside={<IconButton icon="leave" label="Sign out" onClick={leave} />}
      foot={cart.items.length > 0 && <BasketLink />}
    >
      <p class="line soft">
        <Icon name="pin" /> To {written(address)} <a href={href({ address: "change" })}>Change</a>
      </p>
      <input
        class="field"
        type="search"
        aria-label="Search"
        placeholder="Search for a restaurant or a dish"
        maxLength={100}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {!text && <Orders />}
      {!text && <Rescues address={address} />}
      <Page key={path} path={path} searching={!!text.trim()} />
    </Screen>
  );
}

/** One page of the listing, and the next once it is asked for. */
function Page({ path, searching, after = "" }: { path: string; searching: boolean; after?: string }) {
  const [more, setMore] = useState(false);
  const load = async (signal: AbortSignal) => {
    await pause(searching ? 250 : 0); // another key, meanwhile, aborts the call before it is made
    return get<{ currency: string; restaurants: Listed[]; next?: string }>(`${path}&after=${encodeURIComponent(after)}`, signal);
  };
  const loaded = useLoad(path + after, load, { every: 30_000 });
  const { currency = "", restaurants, next } = loaded.data ?? {};
  return (
    <>
      <Pending of={loaded} />
      {restaurants?.length === 0 && !after && !next && (
        <p class="soft" role="status">
          {searching ? "Nothing that can be delivered here now matches that." : "No restaurant can deliver here just now."}
        </p>
      )}
      {restaurants?.map(({ id, name, distance_m, minutes, delivery_fee, surge_fee = 0, notice, dishes }) => (
        <a key={id} class="card" href={href({ restaurant: id })}>
          <span class="line">
            <b>{name}</b>
            <span class="badge">{minutes} min</span>
          </span>
          <span class="soft small">
            {distance(distance_m)} · {money(delivery_fee, currency)} delivery
            {surge_fee > 0 && ` + ${money(surge_fee, currency)} high-demand fee`}
          </span>
          {dishes && <span class="small">{dishes.join(", ")}</span>}
          {notice && <span class="notice warn">{notice}</span>}
        </a>
      ))}
      {next && more && <Page path={path} searching={searching} after={next} />}
      {next && !more && (
        <button type="button" class="button" onClick={() => setMore(true)}>
          Show more
        </button>
      )}
    </>
  );
}

// The next two are extras: when they fail, or are switched off, they are just left out.

function Orders() {
  const open = useGet<{ orders: Order[] }>("v1/orders", { every: 30_000 }).data?.orders.filter(isOpen);
  return (
    <div class="stack">
      {open?.map(({ id, state, bill }) => (
        <a key={id} class="card" href={href({ order: id })}>
          <span class="line">
            <b>Your order</b>
            <span class="badge brand">{stages[state][0]}</span>
          </span>
          <span class="soft small">{dishesOf(bill?.items)}</span>
        </a>
      ))}
    </div>
  );
}

function Rescues({ address }: { address: Place }) {
  const { data, problem } = useGet<{ rescues: Rescue[] }>(v1`/rescues?lat=${address.lat}&lon=${address.lon}`, { every: 15_000 });
  return (
    <div class="stack">
      {!problem &&
        data?.rescues.map(({ id, restaurant_name, items, total, usual_total, currency, expires_at }) => (
          <a key={id} class="card offer" href={href({ rescue: id })}>
            <span class="line">
              <b>Rescue an order from {restaurant_name}</b>
              <span class="badge good">Until {clock(expires_at)}</span>
            </span>
            <span class="soft small">{dishesOf(items)}</span>
            <span>
              <b>{money(total, currency)}</b> <span class="soft">instead of {money(usual_total, currency)}</span>
            </span>
          </a>
        ))}
    </div>
  );
}
