// Metrics, calls, locations and source side by side. A choice in one shows in the others.
import { callPane } from "#call_pane";
import { callRoot, openHotPath } from "#calls";
import { frames } from "#data";
import { h } from "#dom";
import { locationPane } from "#location_pane";
import { metricPane } from "#metric_pane";
import { chosenMetric } from "#metrics";
import { sourcePane } from "#source";
import { state } from "#state";

/** @returns {import("#dom").View} */
export function exploreView() {
  const hasLines = frames.some(({ line }) => line);
  const panes = [metricPane(), callPane(), ...(hasLines ? [sourcePane()] : []), locationPane()];
  function update() {
    const metric = chosenMetric();
    if (!state.path) Object.assign(state, openHotPath(callRoot(), metric));
    for (const pane of panes) pane.update();
  }
  return {
    element: h(
      "div",
      "explore",
      panes.map(({ element }) => element),
    ),
    update,
  };
}
