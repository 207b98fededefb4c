const map = document.getElementById("map");
const { data, layout } = JSON.parse(document.getElementById("figure").textContent);

// The buttons are listed, so that none that uploads a figure can appear.
Plotly.newPlot(map, data, { ...layout, title: undefined }, {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
});

document.getElementById("zoom").addEventListener("submit", (event) => {
  event.preventDefault();
  const ends = ["first", "last"].map((name) => event.target.elements[name].valueAsNumber);
  Plotly.relayout(map, { "xaxis.range": [Math.min(...ends) - 0.5, Math.max(...ends) + 0.5] });
});
