// The keys. Each presses the control that names it in `data-keys`, so desk.html is the one list of them.

const TYPING = "input:is([type=text], [type=number], [type=date], :not([type])), textarea, [contenteditable]";
const USES_ENTER_AND_SPACE = "button, a, summary, select";

export function listenToKeys(root, signal) {
  const stage = root.getElementById("stage");
  const on = (type, handle) => addEventListener(type, handle, { signal, capture: true });
  on("keydown", (event) => {
    const [target] = event.composedPath();
    const key = nameOf(event);
    if (target.matches(TYPING)) return;
    if (["enter", " "].includes(key) && target.matches(USES_ENTER_AND_SPACE)) return;
    if (target.matches("#lesion select")) return;
    if (key.startsWith("arrow") && target.matches("input, select")) return;
    if (key === " " && !target.matches("input")) {
      stage.classList.add("grabbing");
      return event.preventDefault();
    }
    const within = root.querySelector("dialog[open]") ?? root;
    // The hint's buttons come first: Enter closes a shape that is under way, and does not finish the photo.
    const control = ["#hint [data-keys]", "[data-keys]"].flatMap((each) => [...within.querySelectorAll(each)]).find(
      (each) => each.dataset.keys.split(" ").includes(key) && !each.closest("dialog:not([open]), [hidden]"),
    );
    if (!control) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || "repeats" in control.dataset) control.click();
  });
  on("keyup", (event) => event.key === " " && stage.classList.remove("grabbing"));
  on("blur", (event) => event.target === window && stage.classList.remove("grabbing"));
  // A clicked control gives the keyboard back, so that Enter finishes and does not press it again.
  root.addEventListener(
    "pointerup",
    ({ target }) => {
      if (target.closest(`dialog, select, ${TYPING}`)) return;
      setTimeout(() => root.activeElement?.matches(`dialog *, ${TYPING}`) || root.activeElement?.blur());
    },
    { signal },
  );
}

function nameOf(event) {
  // AltGr, which types [ and ] on many keyboards, reports itself as Ctrl and Alt together.
  const command = (event.ctrlKey && !event.altKey) || event.metaKey;
  const key = event.key?.toLowerCase() ?? "";
  if (command) return `ctrl+${event.shiftKey ? "shift+" : ""}${key}`;
  if (event.altKey && key.startsWith("arrow")) return `alt+${key}`;
  // The top row goes by position, since what it types differs from keyboard to keyboard.
  if (!/^Digit[1-9]$/.test(event.code) || /[-+=_[\]\d]/.test(key)) return key;
  return `${event.shiftKey ? "shift+" : ""}${event.code.at(-1)}`;
}
