// What became of each technique of `optimize`.
import { el } from "huddle/core/dom.js";
import { formatBytes } from "huddle/core/format.js";

/** @import { Technique } from "huddle/results/results_model.js" */

const TITLES = ["Technique", "State", "Memory saved", "Share", "Why", "Price"];
/** Less than a page is noise. */
const LEAST_SAVING = 4096;

/** @param {Technique} technique */
function rowOf({ name, state, saved_bytes: saved = 0, share, reason, price }) {
    const saves = saved >= LEAST_SAVING;
    const cells = [
        state,
        saves && formatBytes(saved),
        saves && share !== undefined && `${Math.round(100 * share)}%`,
        reason,
        price,
    ];
    return el(
        "tr",
        { "data-state": state },
        el("th", { scope: "row" }, name),
        ...cells.map((cell) => el("td", {}, cell)),
    );
}

/** @param {Technique[]} [techniques] */
export function techniquesTable(techniques) {
    if (!techniques?.length) return [];
    return [
        el("h2", {}, "Techniques"),
        el(
            "table",
            { class: "results-techniques", "aria-label": "Techniques" },
            el("thead", {}, el("tr", {}, ...TITLES.map((title) => el("th", {}, title)))),
            el("tbody", {}, ...techniques.map(rowOf)),
        ),
    ];
}
