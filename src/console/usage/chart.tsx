import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { theme } from "../app/theme.ts";
import { day } from "../format.ts";
import { useStore } from "../store.ts";

const HEIGHT = 170;

export interface Look {
  shape: "bars" | "line";
  /** A colour in styles/bar.css. */
  paint: string;
  format: (value: number | null) => string;
  /** The axis covers at least this. */
  span: [number, number];
}

interface Props {
  label: string;
  days: string[];
  /** Null for a day with no runs. */
  values: (number | null)[];
  /** The indexes of the days that had a release. */
  marks: number[];
  look: Look;
  onPoint: (index: number | null) => void;
}

export function Chart(props: Props): VNode {
  const { label, days, values, marks, look } = props;
  const host = useRef<HTMLDivElement>(null);
  const scheme = useStore(theme);

  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const plot = new uPlot(optionsFor(props, element), [days.map((_, index) => index), values], element);
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [days, values, marks, scheme]);

  return (
    <div
      ref={host}
      class="chart"
      data-paint={look.paint}
      role="img"
      aria-label={label}
      style={{ height: `${HEIGHT}px` }}
    />
  );
}

function optionsFor({ days, marks, look, onPoint }: Props, element: HTMLElement): uPlot.Options {
  // A canvas cannot read CSS variables, so the stylesheet hands the three colours over as properties.
  const { color: text, borderColor: grid, caretColor: ink, fontFamily } = getComputedStyle(element);
  const axis = { stroke: text, font: `11px ${fontFamily}`, ticks: { show: false } };
  const bars = {
    fill: ink,
    width: 0,
    paths: uPlot.paths.bars?.({ size: [0.64, 28], radius: 0.15 }),
    points: { show: false },
  };
  const line = { width: 1.75, points: { show: true, size: 4, fill: ink } };

  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [14, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: "usage" } },
    scales: {
      x: { time: false, range: [-0.6, days.length - 0.4] },
      y: {
        range: (_, min, max) =>
          rangeOf(Math.min(look.span[0], min ?? Infinity), Math.max(look.span[1], max ?? 0)),
      },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 64,
        incrs: [1, 2, 3, 5, 7, 10, 15],
        grid: { show: false },
        values: (_, ticks) => ticks.map((tick) => (days[tick] ? day(days[tick]) : "")),
      },
      {
        ...axis,
        size: 68,
        space: 30,
        grid: { stroke: grid, width: 1 },
        values: (_, ticks) => ticks.map(look.format),
      },
    ],
    series: [{}, { stroke: ink, ...(look.shape === "bars" ? bars : line) }],
    hooks: {
      setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)],
      drawAxes: [(plot) => drawMarks(plot, marks, text)],
    },
  };
}

/** A flat series still needs an axis with some height. */
function rangeOf(min: number, max: number): [number, number] {
  return [min, max > min ? max : min + 0.01];
}

function drawMarks(plot: uPlot, marks: number[], colour: string): void {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  const top = bbox.top - 8 * pixel;
  ctx.save();
  Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: pixel });
  ctx.setLineDash([3 * pixel, 3 * pixel]);
  for (const mark of marks) {
    const x = Math.round(plot.valToPos(mark, "x", true)) + pixel / 2;
    ctx.stroke(new Path2D(`M${x} ${top}V${bbox.top + bbox.height}`));
    ctx.fill(new Path2D(`M${x} ${top}l${7 * pixel} ${3 * pixel}L${x} ${top + 6 * pixel}Z`));
  }
  ctx.restore();
}
