// The record page: turns clicks and drags on the picture into actions, and keeps the picture up to date.
const byId = (id) => document.getElementById(id);
const picture = byId("screen");
const STAGES = {
  starting: "Getting the phone ready. Its apps are read first, so that your changes can be found.",
  recording: "Recording. Cleanup undoes what it can afterwards, but it cannot restore a deleted item or recall a message.",
  finishing: "Cleaning up the phone, writing the task and auditing it.",
  over: "Finished. You can close this page.",
};
const TAP_POINTS = 10;
const HOLD_SECONDS = 0.6;
const WHEEL_SHARE = 0.25; // of the screen's height, for one turn of the mouse wheel
const WHEEL_PAUSE_SECONDS = 0.25;
let state = { stage: "starting" };
let busy = false;
let pressed = null;
let lastWheel = -Infinity;

function show(next) {
  if (next.screen && next.screen !== state.screen) {
    picture.src = `/screen.png?${next.screen}`;
    picture.hidden = false;
  }
  state = next;
  byId("stage").textContent = STAGES[state.stage];
  byId("controls").disabled = state.stage !== "recording";
  byId("steps").replaceChildren(
    ...state.steps.map((text) => Object.assign(document.createElement("li"), { textContent: text })),
  );
  byId("controls").hidden = state.stage === "over";
  byId("outcome").hidden = !state.outcome.length;
  byId("outcome").textContent = state.outcome.join("\n");
}

// Returns whether the action was carried out.
async function act(tool, given) {
  if (busy || state.stage !== "recording") return false;
  byId("recorder").ariaBusy = busy = true;
  try {
    const next = await (await fetch("/act", { method: "POST", body: JSON.stringify({ tool, arguments: given }) })).json();
    show(next);
    const problem = /^(Done|The recording has ended)/.test(next.said) ? "" : next.said;
    byId("said").textContent = tool === "finish" ? "" : problem;
    byId("unfinished").textContent = tool === "finish" ? problem : "";
    await picture.decode().catch(() => {}); // the next click must aim at the new screen
    return !problem;
  } finally {
    byId("recorder").ariaBusy = busy = false;
  }
}

async function poll() {
  try {
    const next = await (await fetch("/state")).json();
    if (!busy) show(next);
  } catch {
    byId("stage").textContent = "The command has ended. Its terminal says why.";
    byId("controls").disabled = true;
    return;
  }
  if (state.stage !== "over") setTimeout(poll, 500);
}

function pointOf(event) {
  const box = picture.getBoundingClientRect();
  const within = (share, points) => Math.round(Math.min(Math.max(share * points, 0), points - 1));
  const x = within((event.clientX - box.left) / box.width, state.size[0]);
  return { x, y: within((event.clientY - box.top) / box.height, state.size[1]) };
}

picture.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  picture.setPointerCapture(event.pointerId);
  pressed = { ...pointOf(event), at: event.timeStamp };
});
picture.addEventListener("pointerup", (event) => {
  if (!pressed) return;
  const { x, y, at } = pressed;
  const end = pointOf(event);
  pressed = null;
  if (Math.hypot(end.x - x, end.y - y) >= TAP_POINTS) act("drag", { x, y, to_x: end.x, to_y: end.y });
  else act("tap", { x, y, hold_seconds: (event.timeStamp - at) / 1000 >= HOLD_SECONDS ? 1 : 0 });
});
picture.addEventListener("wheel", (event) => {
  if (state.stage !== "recording" || event.ctrlKey || !event.deltaY) return;
  event.preventDefault();
  // A trackpad sends many events for one movement, so only the first after a pause counts.
  const isFirst = event.timeStamp - lastWheel > WHEEL_PAUSE_SECONDS * 1000;
  lastWheel = event.timeStamp;
  if (!isFirst) return;
  const [width, height] = state.size;
  const half = (Math.sign(event.deltaY) * height * WHEEL_SHARE) / 2;
  const x = Math.round(width / 2);
  act("drag", { x, y: Math.round(height / 2 + half), to_x: x, to_y: Math.round(height / 2 - half) });
});

function onSubmit(id, send) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    if (!busy) send(event.target);
  });
}
onSubmit("typing", async (form) => {
  if (await act("type", { text: form.text.value, submit: form.submit_too.checked })) form.reset();
});
onSubmit("opening", async (form) => {
  if (await act("open_app", { name: form.app.value })) form.reset();
});
onSubmit("finishing", (form) => act("finish", { instruction: byId("instruction").value, answer: form.answer.value }));
for (const button of document.querySelectorAll("[data-press]")) {
  button.addEventListener("click", () => act("press", { button: button.dataset.press }));
}
poll();
