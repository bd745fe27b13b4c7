// Pages of code touched as start-up goes on: before, after, and the floor.
import { colour } from "huddle/widgets/canvas.js";
import { formatCount, roundTicks } from "huddle/core/format.js";

/** @import { Layout } from "huddle/layout/layout_model.js" */

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 96, 8, 20];
const LINE_HEIGHT = 15;

/** @param {Layout} layout */
function curvesOf({ curves, floor }) {
    return [
        { label: "before", ink: "bad", pages: curves[0], dash: [] },
        { label: "after", ink: "good", pages: curves[1], dash: [] },
        { label: "floor", ink: "text", pages: floor, dash: [2, 4] },
    ];
}

/**
 * How many functions have run at a point of the chart.
 *
 * @param {Layout} layout
 * @param {number} x
 * @param {number} width
 */
export function countAt({ count }, x, width) {
    return Math.max(1, Math.min(count, Math.round(((x - LEFT) / (width - LEFT - RIGHT)) * count)));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} width
 * @param {number} height
 * @param {Layout} layout
 * @param {number} upTo The labels are of that many functions.
 */
export function drawCurves(context, width, height, layout, upTo) {
    const { count } = layout;
    const curves = curvesOf(layout);
    const most = Math.max(1, ...curves.map(({ pages }) => pages[count]));
    const xOf = (/** @type {number} */ ran) => LEFT + (ran / count) * (width - LEFT - RIGHT);
    const yOf = (/** @type {number} */ pages) =>
        height - BOTTOM - (pages / most) * (height - TOP - BOTTOM);

    context.textAlign = "right";
    for (const pages of roundTicks(0, most, 4).filter(Number.isInteger)) {
        context.fillStyle = colour("line");
        context.fillRect(LEFT, Math.round(yOf(pages)), xOf(count) - LEFT, 1);
        context.fillStyle = colour("faint");
        context.fillText(formatCount(pages), LEFT - 6, yOf(pages));
    }
    context.textAlign = "center";
    for (const ran of roundTicks(0, count, width / 90).filter(Number.isInteger))
        context.fillText(formatCount(ran), xOf(ran), height - BOTTOM / 2 + 2);
    if (upTo < count) context.fillRect(Math.round(xOf(upTo)), TOP, 1, height - TOP - BOTTOM);

    context.textAlign = "left";
    for (const { ink, pages, dash } of curves) {
        const line = new Path2D();
        pages.forEach((touched, ran) => line.lineTo(xOf(ran), yOf(touched)));
        context.strokeStyle = context.fillStyle = colour(ink);
        context.lineWidth = dash.length ? 1 : 2;
        context.setLineDash(dash);
        context.stroke(line);
        line.lineTo(xOf(count), yOf(0));
        context.globalAlpha = dash.length ? 0 : 0.1;
        context.fill(line);
        context.globalAlpha = 1;
    }
    let above = -Infinity;
    curves
        .sort((a, b) => b.pages[upTo] - a.pages[upTo])
        .forEach(({ label, ink, pages }, i) => {
            const lowest = height - (curves.length - i - 0.5) * LINE_HEIGHT;
            above = Math.min(Math.max(yOf(pages[upTo]), above + LINE_HEIGHT), lowest);
            context.fillStyle = colour(ink);
            context.fillText(`${formatCount(pages[upTo])} ${label}`, xOf(count) + 8, above);
        });
}
