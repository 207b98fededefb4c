// The server renders everything. This only swaps parts of a page, to keep focus and chosen files.
const byId = (id, page = document) => page.getElementById(id);
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const UNREACHABLE = "The server cannot be reached.";

async function send(form, button) {
  const fail = (message) => {
    byId("sending").textContent = "";
    byId("form-error").textContent = message;
  };
  const inputs = [...form.querySelectorAll("[type=file]")];
  const body = new FormData(form, button);
  for (const { name, files, dataset } of inputs) {
    if (button?.name === "example") body.delete(name);
    else if (files[0]?.size > dataset.limit) {
      return fail(`${files[0].name} is larger than ${dataset.limit / 1e6} MB, this server's limit.`);
    }
  }
  if (byId("sending").textContent) return;
  byId("sending").textContent = "Working…";
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  if (!response) return fail(`${UNREACHABLE} If you changed a file, choose it again.`);
  if (response.redirected) {
    fail("");
    return location.assign(response.url);
  }
  const page = await parsed(response);
  const fresh = byId("submission", page);
  if (!fresh) return fail(byId("message", page)?.textContent ?? `The server answered ${response.status}.`);
  form.replaceWith(fresh);
  for (const input of inputs) fresh.elements[input.name].replaceWith(input);
  fresh.querySelector("[aria-invalid]")?.focus();
}

let latestView = 0;
async function showView(url) {
  const own = ++latestView;
  const page = await fetch(url).then(parsed).catch(() => null);
  if (own !== latestView) return;
  if (!page) return (byId("shown").textContent = UNREACHABLE);
  if (!byId("table", page)) return location.assign(url);
  const focused = document.activeElement.id;
  const across = document.querySelector("#table .scroll")?.scrollLeft;
  byId("table").replaceWith(byId("table", page));
  byId("shown").textContent = byId("shown", page).textContent;
  document.querySelector("#table .scroll")?.scrollTo(across, 0);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  history.replaceState(null, "", url);
}

function filter() {
  const form = byId("filters");
  showView(`${form.action}?${new URLSearchParams(new FormData(form))}`);
}

async function followProgress() {
  const response = await fetch(location.href).catch(() => null);
  if (response && response.status < 429) {
    const fresh = byId("progress", await parsed(response));
    if (!fresh) return location.reload();
    // The text changes in place, or a screen reader would not announce it.
    const [line, bar] = byId("progress").children;
    if (line.textContent !== fresh.children[0].textContent) line.textContent = fresh.children[0].textContent;
    if (!bar.isEqualNode(fresh.children[1])) bar.replaceWith(fresh.children[1]);
  }
  setTimeout(followProgress, 1000);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  if (form.id === "submission" || form.id === "filters") event.preventDefault();
  if (form.id === "submission") send(form, event.submitter);
  if (form.id === "filters") filter();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-view]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showView(link.href);
});

let typing;
byId("filters")?.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(filter, 150);
});

if (byId("progress")) setTimeout(followProgress, 500);
