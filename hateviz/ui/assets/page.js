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

const scroller = () => document.querySelector("[data-testid=stMain]");

function afterDraw(then) {
  let calm = 0;
  const looking = setInterval(() => {
    calm = isRunning() ? 0 : calm + 1;
    if (calm < 3) return;
    clearInterval(looking);
    then();
  }, 50);
  return () => clearInterval(looking);
}

// One step of the visitor's is one entry of the history, which opens at the top and is gone back to where it was left.
// Streamlit makes two of a link to another page: the old page with the new parameters, and then the new page.
function keepHistory() {
  const push = history.pushState.bind(history);
  const place = (url) => `${url.pathname}?${url.searchParams.get("row")}`;
  let isHalfway = false;
  let stopRestoring = () => {};
  history.pushState = (state, title, target) => {
    const from = new URL(location.href);
    const to = new URL(target, from);
    stopRestoring();
    if (isHalfway && to.pathname !== from.pathname && to.search === from.search) {
      history.replaceState(state, title, target);
    } else {
      history.replaceState({ scrollTop: scroller()?.scrollTop }, title);
      push(state, title, target);
    }
    isHalfway = to.pathname === from.pathname;
    if (place(to) !== place(from)) scroller()?.scrollTo(0, 0);
  };
  for (const type of ["pointerdown", "keydown", "wheel", "popstate"]) addEventListener(type, () => stopRestoring(), true);
  // A link of the sidebar may lead to another page with these very parameters. That is a step of its own.
  addEventListener("click", (event) => (isHalfway &&= !event.target.closest("a")), true);
  addEventListener("popstate", ({ state }) => {
    isHalfway = false;
    stopRestoring = afterDraw(() => scroller()?.scrollTo(0, state?.scrollTop ?? 0));
  });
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
  keepHistory();
  leaveWhenSignedOut();
}
