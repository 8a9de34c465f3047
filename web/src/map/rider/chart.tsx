import { type Entry, metresBetween, type Trace } from "../trace";

const [bars, height] = [72, 48];

/** What lies behind the slider: a bar for the speed at each time, a band for each gap and a tick for each suspect fix. */
export function Chart({ trace, start, end }: { trace: Trace; start: number; end: number }) {
  const x = (time: number) => ((time - start) / (end - start || 1)) * bars;
  const speeds = Array.from({ length: bars }, () => ({ sum: 0, count: 0 }));
  for (const stretch of trace.stretches) {
    for (let i = 1; i < stretch.length; i++) {
      const [a, b] = [stretch[i - 1], stretch[i]] as [Entry, Entry];
      const speed = b.speed ?? (metresBetween(a, b) * 1000) / (b.ts - a.ts);
      for (const bar of speeds.slice(Math.floor(x(a.ts)), Math.ceil(x(b.ts)))) {
        bar.sum += speed;
        bar.count++;
      }
    }
  }
  const fastest = Math.max(8, ...speeds.map(({ sum, count }) => sum / (count || 1)));
  const bar = ({ sum, count }: { sum: number; count: number }, i: number) =>
    count ? `M${i + 0.5} ${height}v${-2 - ((height - 10) * sum) / count / fastest}` : "";
  return (
    <svg viewBox={`0 0 ${bars} ${height}`} preserveAspectRatio="none" aria-hidden="true">
      <path class="gaps" d={trace.gaps.map(([a, b]) => `M${x(a.ts)} 0H${x(b.ts)}V${height}H${x(a.ts)}z`).join("")} />
      <path class="speeds" d={speeds.map(bar).join("")} />
      <path class="suspects" d={trace.suspects.map(({ ts }) => `M${x(ts)} 1v8`).join("")} />
    </svg>
  );
}
