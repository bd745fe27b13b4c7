// The start view: where `explain` found that a start goes, and what would help.
import { ask } from "huddle/core/backend.js";
import { tabbed } from "huddle/widgets/controls.js";
import { divider } from "huddle/widgets/divider.js";
import { el, emptyView } from "huddle/core/dom.js";
import { headline } from "huddle/start/start_headline.js";
import { panelsOf } from "huddle/start/start_panels.js";
import { waterfall } from "huddle/start/start_waterfall.js";
import { axisKeys, listenForKeys } from "huddle/widgets/time_gestures.js";

/** @import { Explanation } from "huddle/start/start_model.js" */

/** @type {import("huddle/core/app.js").View} */
export const startView = {
    id: "start",
    title: "Start",
    keys: [
        ...axisKeys,
        ["Double click, on a bar", "Zoom to it"],
        ["Enter, in a table", "Filter by that module or file"],
    ],
    async mount(root) {
        const explanation = /** @type {Explanation | null} */ (await ask("start"));
        const command = "huddle explain --html start.html -- ./app";
        if (!explanation) return root.append(emptyView("No start was explained here.", command));
        const { elements, shortcuts } = waterfall(explanation);
        const pane = el(
            "div",
            { class: "chart-pane" },
            ...tabbed("startPane", panelsOf(explanation)),
        );
        root.append(headline(explanation), ...elements, divider(pane, "startHeight", 28), pane);
        listenForKeys(root, shortcuts);
    },
};
