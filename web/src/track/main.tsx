import "../shared/theme.css";
import "./track.css";
import "./sheet.css";
import "./markers.css";
import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { now } from "../shared/connection";
import { isOpen } from "../shared/wire";
import { type Delivery, useDelivery } from "./delivery";
import { type Link, readLink } from "./link";
import { BadLink, Ended, Loading } from "./message";
import { Scene } from "./scene";
import { Sheet } from "./sheet";

function Page({ link }: { link: Link }): JSX.Element {
  const { status, delivery } = useDelivery(link);
  if (status === "refused") return <BadLink />;
  if (!delivery) return <Loading />;
  if (!isOpen(delivery.order)) return <Ended order={delivery.order} />;
  return <Tracking link={link} delivery={delivery} online={status === "live"} />;
}

function Tracking({ link, delivery, online }: { link: Link; delivery: Delivery; online: boolean }): JSX.Element {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((n) => n + 1), 1000); // a position grows old with no message to say so
    return () => clearInterval(timer);
  }, []);
  const time = now();
  return (
    <main class="tracking">
      <Sheet delivery={delivery} time={time} online={online} />
      <Scene link={link} delivery={delivery} time={time} />
      <div class="banner" role="status">
        {!online && <p>Connection lost. Reconnecting…</p>}
      </div>
    </main>
  );
}

function show(): void {
  const link = readLink(location.hash);
  render(link ? <Page key={link.key} link={link} /> : <BadLink />, document.getElementById("page") as HTMLElement);
}

addEventListener("hashchange", show); // a second link, opened in the same tab, loads no new page
show();
