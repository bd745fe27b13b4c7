// Records GPU frames, and reads and exports their pictures.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { go } from "./chart.js";
import { folder, sh } from "./harness.js";

if (sh("$BUILD/gpu/scene --size 8x8 --frames 1 >&2 || echo failed")) {
    rmSync(folder, { recursive: true });
    process.exit(77); // for want of Vulkan
}

export function record(capture, submit, command, repeats = 1) {
    sh(`huddle record --submit ${submit} --repeats ${repeats} -o ${capture} -- ${command}`);
}

/** The bytes that `huddle export` gives for a row of the table of pictures. */
export function exported(capture, { event, target }, format = "raw") {
    sh(`huddle export ${capture} --to ${format} --event ${event} --target ${target} -o picture`);
    return readFileSync(join(folder, "picture"));
}

export async function painted(page) {
    await page.waitForSelector(".gpu-picture[aria-busy=false]");
    await page.evaluate(() => new Promise(requestAnimationFrame));
}

/** Shows a row of the table of pictures pixel for pixel, with its corner in the middle. */
export async function goTo(page, { event, role }, more = "") {
    const { width, height } = await page
        .locator(".gpu-canvas")
        .evaluate((canvas) => ({ width: canvas.clientWidth, height: canvas.clientHeight }));
    await go(
        page,
        `event=${event}&target=${role}&zoom=1,${(width % 2) / 2},${(height % 2) / 2}&${more}`,
    );
    await painted(page);
}

/** The RGBA bytes on the screen of what `goTo` shows. */
export async function pixelsOf(page, { width, height }) {
    const text = await page.locator(".gpu-canvas").evaluate(
        (canvas, size) =>
            canvas
                .getContext("2d")
                .getImageData(canvas.width >> 1, canvas.height >> 1, ...size)
                .data.join(),
        [width, height],
    );
    return Buffer.from(text.split(",").map(Number));
}

/** The RGBA bytes of a PNG, as the browser reads it. */
export async function decoded(page, png) {
    const text = await page.evaluate(async (base64) => {
        const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
        const image = await createImageBitmap(new Blob([bytes]), { colorSpaceConversion: "none" });
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
        context.drawImage(image, 0, 0);
        return context.getImageData(0, 0, image.width, image.height).data.join();
    }, png.toString("base64"));
    return Buffer.from(text.split(",").map(Number));
}

/** Where a pixel of that is in the window. */
export function pointOf(page, x, y) {
    return page.locator(".gpu-canvas").evaluate(
        (canvas, [x, y]) => {
            const { left, top } = canvas.getBoundingClientRect();
            return [
                Math.round(left) + (canvas.width >> 1) + x,
                Math.round(top) + (canvas.height >> 1) + y,
            ];
        },
        [x, y],
    );
}
