// The events that changed one pixel of a target.
import { el } from "huddle/core/dom.js";
import { askHistory } from "huddle/gpu/gpu_backend.js";
import { describeTexel } from "huddle/gpu/gpu_texels.js";
import { Grid } from "huddle/widgets/grid.js";
import * as state from "huddle/core/state.js";

/** @import { GpuEvent, Picture } from "huddle/gpu/gpu_frame.js" */
/** @typedef {{id: number, event: GpuEvent, role: string, value: string}} Change */

export class PixelHistory {
    /** @type {Grid<Change>} */
    #grid = new Grid({
        label: "Pixel history",
        onSelect: ({ event, role }) => state.set({ event: event.key, target: role }),
    });
    #title = el("b", { class: "event-status" });
    element = el(
        "div",
        { class: "gpu-panel gpu-history", hidden: true },
        el(
            "div",
            { class: "toolbar gpu-tools" },
            this.#title,
            el("button", { title: "Esc", onclick: () => state.set({ pixel: null }) }, "Close"),
        ),
        this.#grid.element,
    );
    /** @type {Change[]} */
    #changes = [];
    #asked = "";

    constructor() {
        this.#grid.setColumns([
            { id: "id", title: "ID", width: 58, value: ({ event }) => event.id, format: String },
            {
                id: "name",
                title: "Changed by",
                width: 220,
                value: ({ event }) => event.context + event.brief,
            },
            { id: "value", title: "To", value: ({ value }) => value },
        ]);
    }

    /**
     * @param {Picture | undefined} picture The change that holds in it is selected.
     * @param {number[] | null} pixel
     */
    async show(picture, pixel) {
        this.element.hidden = !picture || !pixel;
        if (!picture || !pixel) return;
        const { frame } = picture;
        this.#title.textContent = `Pixel ${pixel.join(", ")} of ${picture.role}`;
        const question = String([frame.side, picture.surface, pixel]);
        if (question !== this.#asked) {
            this.#changes = (await askHistory(picture, pixel[0], pixel[1])).map(([id, texel]) => ({
                id,
                event: frame.events[frame.pictures[id].event],
                role: frame.pictures[id].role,
                value: describeTexel(frame.about.surfaces[picture.surface], texel),
            }));
            this.#grid.setRows(this.#changes);
            this.#asked = question;
        }
        this.#grid.select(this.#changes.findLast(({ id }) => id <= picture.id));
    }
}
