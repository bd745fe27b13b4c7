// Divides a rectangle into tiles of given areas that are close to square.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Fills the shorter side with a strip of tiles for as long as each one more makes them squarer.
 *
 * @param {number[]} weights Positive, and best with the largest first.
 * @param {Box} box
 * @returns {Box[]}
 */
export function squarify(weights, { x, y, width, height }) {
    /** @type {Box[]} */
    const tiles = [];
    const scale = (width * height) / weights.reduce((sum, weight) => sum + weight, 0);
    const areas = weights.map((weight) => weight * scale);
    while (tiles.length < areas.length) {
        const side = Math.min(width, height);
        let [end, total, worst, least, most] = [tiles.length, 0, Infinity, Infinity, 0];
        for (; end < areas.length; end++) {
            [least, most] = [Math.min(least, areas[end]), Math.max(most, areas[end])];
            const square = ((total + areas[end]) / side) ** 2;
            const ratio = Math.max(most / square, square / least);
            if (ratio > worst) break;
            [total, worst] = [total + areas[end], ratio];
        }
        const thickness = total / side;
        const isColumn = width >= height;
        let at = 0;
        for (const area of areas.slice(tiles.length, end)) {
            const length = area / thickness;
            tiles.push(
                isColumn
                    ? { x, y: y + at, width: thickness, height: length }
                    : { x: x + at, y, width: length, height: thickness },
            );
            at += length;
        }
        if (isColumn) [x, width] = [x + thickness, width - thickness];
        else [y, height] = [y + thickness, height - thickness];
    }
    return tiles;
}
