// Shows markup that the server has escaped, and reports clicks on anything with a data-act.
export default function ({ data, parentElement, setTriggerValue }) {
  let root = parentElement.querySelector(":scope > .hv");
  if (!root) {
    root = parentElement.appendChild(document.createElement("div"));
    root.className = "hv";
  }
  const controls = () => [...root.querySelectorAll("[data-act]")];
  if (root.shown !== data) {
    const focused = controls().indexOf(document.activeElement);
    root.innerHTML = root.shown = data;
    controls()[focused]?.focus({ preventScroll: true });
  }
  root.onclick = (event) => {
    const control = event.target.closest("[data-act]");
    if (!control || (control.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
    event.preventDefault();
    const action = JSON.parse(control.dataset.act);
    if (control.matches(".hv-to-top")) root.closest("[data-testid=stMain]")?.scrollTo(0, 0);
    const turnsPage = control.matches(".hv-pager a") && !action.page;
    if (turnsPage && root.getBoundingClientRect().top < 0) root.scrollIntoView();
    setTriggerValue("act", action);
  };
}
