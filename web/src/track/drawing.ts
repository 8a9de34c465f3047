import type { Map as MapLibre } from "maplibre-gl";
import { createMap } from "../shared/basemap";
import { Camera } from "./camera";
import { type Delivery, isOld, nextStop, turn } from "./delivery";
import { bearing, distance, type Point, pointOf } from "./line";
import type { Link } from "./link";
import { pin, puck, steer } from "./markers";
import { Ride } from "./ride";
import { Router } from "./router";
import { addWays, drawWays } from "./ways";

const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** An open order on a map: its two places, its rider, and the way ahead. */
export class Drawing {
  private pins = { pickup: pin("pickup"), dropoff: pin("dropoff") };
  private puck = puck();
  private ride?: Ride;
  private frame = 0;
  private linesFrom?: Point;

  static async open(container: HTMLElement, link: Link, first: Delivery, onStray: (strayed: boolean) => void): Promise<Drawing> {
    const { map } = await createMap(container, {
      center: first.order.dropoff,
      zoom: 14,
      maxZoom: 18.5,
      maxPitch: 0,
      dragRotate: false,
      locale: { "Map.Title": "Map of your delivery" },
    });
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    addWays(map);
    return new Drawing(map, new Camera(map, onStray), new Router(link), { order: first.order });
  }

  private constructor(
    private map: MapLibre,
    readonly camera: Camera,
    private router: Router,
    private delivery: Delivery,
  ) {
    const { pickup, dropoff } = delivery.order;
    if (!pickup || !dropoff) return;
    this.pins.pickup.setLngLat(pickup).addTo(map);
    this.pins.dropoff.setLngLat(dropoff).addTo(map);
    // The labels face away from each other, and so from the way between them.
    this.pins[pickup.lat < dropoff.lat ? "pickup" : "dropoff"].addClassName("below");
  }

  /** Is called on each change, and once a second. */
  show(delivery: Delivery, time: number): void {
    const [before, { order, fix }] = [this.delivery, delivery];
    this.delivery = delivery;
    if (!fix || turn(order) !== turn(before.order)) {
      this.ride = undefined;
      this.puck.remove().removeClassName("steered");
    }
    if (this.ride && nextStop(order) !== nextStop(before.order)) this.ride.follow(undefined);
    if (fix && !this.ride) {
      this.ride = new Ride(fix);
      this.puck.setLngLat(fix).addTo(this.map);
    } else if (fix && this.ride && fix !== this.ride.fix) {
      this.ride.moveTo(fix, performance.now(), !stillness.matches && !document.hidden);
    }
    this.puck.getElement().classList.toggle("old", !!fix && isOld(fix, time));
    this.pins.pickup.getElement().classList.toggle("behind", nextStop(order) === "dropoff");
    if (delivery !== before) this.redraw();
    this.camera.watch(this.subjects());
    void this.findRoute();
  }

  close(): void {
    cancelAnimationFrame(this.frame);
    this.ride = undefined;
    this.map.remove();
  }

  private async findRoute(): Promise<void> {
    const { ride, delivery } = this;
    if (!ride || ride.route || !delivery.order.eta || document.hidden) return;
    const stop = nextStop(delivery.order);
    const situation = `${turn(delivery.order)} ${stop} ${ride.fix.ts}`;
    if (!this.router.mayAsk(situation)) return;
    const route = await this.router.ask(situation);
    if (ride !== this.ride || stop !== nextStop(this.delivery.order)) return;
    ride.follow(route);
    this.redraw();
  }

  /** What the camera keeps in view. The restaurant stops mattering once the rider has left it. */
  private subjects(): Point[] {
    const { order } = this.delivery;
    const places = [order.dropoff, (nextStop(order) === "pickup" || !this.ride) && order.pickup];
    const way = [...(this.ride?.remaining(performance.now()) ?? []), ...(this.ride?.route ?? this.ride?.formerRoute ?? [])];
    return [...places.flatMap((place) => (place ? [pointOf(place)] : [])), ...way];
  }

  private redraw(): void {
    cancelAnimationFrame(this.frame);
    this.linesFrom = undefined;
    this.animate();
  }

  private animate(): void {
    const glide = this.ride?.remaining(performance.now());
    const moving = glide && glide.length > 1;
    if (glide) this.puck.setLngLat(glide[0]);
    const toward = glide?.find((point) => distance(glide[0], point) > 8); // less is the GPS wandering
    if (glide && toward) steer(this.puck, bearing(glide[0], toward));
    // The puck hides the lines' first pixels, so the map itself need not be painted for each frame.
    const { map, linesFrom } = this;
    if (!glide || !linesFrom || !moving || map.project(linesFrom).dist(map.project(glide[0])) > 5) {
      drawWays(map, this.delivery.order, this.ride, glide);
      this.linesFrom = glide?.[0];
    }
    if (moving) this.frame = requestAnimationFrame(() => this.animate());
  }
}
