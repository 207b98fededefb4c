// A figure is drawn when it comes into view or is printed, so a long report opens at once.
const waiting = new Set(document.querySelectorAll("figure"));

function draw(figure) {
  if (!waiting.delete(figure)) return;
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  Plotly.newPlot(figure.querySelector("div"), data, layout, { displaylogo: false, responsive: true, showSendToCloud: false });
}

const observer = new IntersectionObserver((entries) => {
  for (const entry of entries) if (entry.isIntersecting) draw(entry.target);
});
for (const figure of waiting) observer.observe(figure);
addEventListener("beforeprint", () => waiting.forEach(draw));
