// What the browser does for every page. The server's half of the guard is in state/guard.py.
const CONTROLS = "button, a";
const MAY_REPEAT = "[data-repeats], [data-testid^=stNumberInputStep]";
const DOUBLE_CLICK_MS = 500;

const isRunning = () => !document.querySelector("[data-test-script-state=notRunning]");

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// The second half of a double click is dropped wherever it lands, since the first may have redrawn the page.
// So is another click on a button whose first is still being answered, which would cut that work short.
function dropRepeatedClicks() {
  let last = null;
  const isSecondHalf = (event) => last && event.detail > 1;
  const onClick = (event) => {
    if (!event.isTrusted) return;
    const control = event.target.closest(MAY_REPEAT) ? null : event.target.closest(CONTROLS);
    const isSameButton = control && control === last?.control && control.matches("[data-testid^=stBaseButton], button[data-act]");
    const isSecondKey = event.detail === 0 && event.timeStamp - last?.time < DOUBLE_CLICK_MS;
    if (isSecondHalf(event) || (isSameButton && (isRunning() || isSecondKey))) return drop(event);
    last = control && { control, time: event.timeStamp };
  };
  addEventListener("click", onClick, true);
  for (const type of ["mousedown", "mouseup"]) addEventListener(type, (event) => isSecondHalf(event) && drop(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.target.closest(CONTROLS) && drop(event), true);
}

// The server ends a page's connection when its sign-in ends. Loading the address again then shows why.
function leaveWhenSignedOut() {
  setInterval(async () => {
    if (document.querySelector("[data-test-connection-state=CONNECTED]")) return;
    const answer = await fetch("_stcore/host-config").catch(() => null);
    if (answer?.status === 401 && !window.hatevizLeaving) {
      window.hatevizLeaving = true;
      location.reload();
    }
  }, 1000);
}

export default function () {
  if (window.hatevizPage) return;
  window.hatevizPage = true;
  dropRepeatedClicks();
  leaveWhenSignedOut();
}
