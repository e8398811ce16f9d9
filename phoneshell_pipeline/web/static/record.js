// The record page: turns clicks and drags on the picture into actions, and keeps the picture up to date.
const byId = (id) => document.getElementById(id);
const picture = byId("screen");
const STAGES = {
  starting: "Getting the phone ready. Its apps are read first, so that your changes can be undone.",
  recording: "Recording. What you change is undone afterwards.",
  finishing: "Undoing your changes, writing the task and auditing it.",
  over: "Finished. You can close this page.",
};
const TAP_POINTS = 10;
const HOLD_SECONDS = 0.6;
let state = { stage: "starting" };
let busy = false;
let pressed = null;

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
  byId("outcome").hidden = !state.outcome.length;
  byId("outcome").textContent = state.outcome.join("\n");
}

async function act(tool, given) {
  if (busy || state.stage !== "recording") return;
  byId("recorder").ariaBusy = busy = true;
  try {
    const next = await (await fetch("/act", { method: "POST", body: JSON.stringify({ tool, arguments: given }) })).json();
    show(next);
    byId("said").textContent = /^(Done|The recording has ended)/.test(next.said) ? "" : next.said;
    await picture.decode().catch(() => {}); // the next click must aim at the new screen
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

function onSubmit(id, send) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    if (!busy) send(event.target);
  });
}
onSubmit("typing", (form) => {
  act("type", { text: form.text.value, submit: form.submit_too.checked });
  form.reset();
});
onSubmit("opening", (form) => {
  act("open_app", { name: form.app.value });
  form.reset();
});
onSubmit("finishing", (form) => act("finish", { instruction: byId("instruction").value, answer: form.answer.value }));
for (const button of document.querySelectorAll("[data-press]")) {
  button.addEventListener("click", () => act("press", { button: button.dataset.press }));
}
poll();
