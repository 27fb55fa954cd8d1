// The page of `triplekit serve`. A result stays until the next one has come whole.

const BASE_SECONDS = 30; // The time limit, with one second more for each thousand characters.
const RETRY_SECONDS = 1;

const explorer = new Explorer();
let running = null; // The AbortController of the extraction in progress.

/** The server's refusal or silence, in words for the reader. */
class ServerProblem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const pause = seconds => new Promise(resolve => setTimeout(resolve, 1000 * seconds));

/** The server's JSON reply, or a ServerProblem. `options` are those of `fetch`. */
async function ask(path, seconds, options = {}) {
  const clock = new AbortController();
  const timer = setTimeout(() => clock.abort(), 1000 * seconds);
  const signal = AbortSignal.any([clock.signal, options.signal].filter(Boolean));
  let reply;
  let body;
  try {
    reply = await fetch(path, {...options, signal});
    body = await reply.text();
  } catch {
    if (clock.signal.aborted) {
      throw new ServerProblem(`The server gave no answer in ${seconds} seconds. Try again.`);
    }
    throw new ServerProblem("The server did not answer. Is it still running?");
  } finally {
    clearTimeout(timer);
  }

  let answer;
  try {
    answer = JSON.parse(body);
  } catch {
    // As from a proxy whose server has gone.
    throw new ServerProblem(`The server's reply (status ${reply.status}) cannot be read.`);
  }
  if (!reply.ok) {
    throw new ServerProblem(answer.detail ?? `The server answered ${reply.status}.`, reply.status);
  }
  return answer;
}

async function showRelations() {
  try {
    const {relations} = await ask("relations", BASE_SECONDS);
    const names = relations.flatMap(relation => [", ", relationName(relation)]).slice(1);
    byId("model").replaceChildren("This model's relations: ", ...names, ".");
  } catch (problem) {
    byId("model").textContent = problem.status === 503 ? "The model is loading…" : "";
    setTimeout(showRelations, 1000 * RETRY_SECONDS);
  }
}

function notify(message, className = "muted") {
  Object.assign(byId("notice"), {textContent: message, className});
}

/** The view of a text. It waits for a server that is loading its model or has a full queue. */
async function fetchView(text, signal) {
  const seconds = BASE_SECONDS + Math.floor(text.length / 1000);
  const request = {
    method: "POST",
    headers: {"Content-Type": "application/json"},
    body: JSON.stringify({texts: [text]}),
    signal,
  };
  for (;;) {
    try {
      const {views} = await ask("view", seconds, request);
      return views[0];
    } catch (problem) {
      if (problem.status !== 503) throw problem;
      const [cause] = problem.message.split(". ");
      notify(`${cause}. Waiting…`);
      await pause(RETRY_SECONDS);
    }
  }
}

function showView(view) {
  byId("result").hidden = false;
  byId("incomplete").hidden = !view.incomplete;
  // The server has escaped the users' text in these two.
  byId("marked").innerHTML = view.text;
  byId("facts").innerHTML = view.facts;
  const graph = new KnowledgeGraph(view.graph);
  byId("explorer").hidden = !graph.edges.length;
  if (graph.edges.length) explorer.open(graph);
}

function setRunning(controller) {
  running = controller;
  if (document.activeElement === byId("cancel")) byId("extract").focus();
  byId("cancel").hidden = !running;
  setEnabled(byId("extract"), !running);
}

async function extract() {
  const text = byId("text").value;
  if (!text.trim()) {
    notify("Type or paste a text first.", "warning");
    byId("text").focus();
    return;
  }
  const controller = new AbortController();
  setRunning(controller);
  notify("Extracting…");
  try {
    showView(await fetchView(text, controller.signal));
    notify("");
  } catch (problem) {
    if (controller.signal.aborted) return;
    const kept = byId("result").hidden ? "" : " The result below is the previous one.";
    notify(problem.message + kept, "warning");
  }
  setRunning(null);
}

function cancel() {
  running.abort();
  setRunning(null);
  notify("Cancelled.");
}

onPress(byId("extract"), extract);
onPress(byId("cancel"), cancel);
byId("text").onkeydown = event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("extract").click();
};
showRelations();
