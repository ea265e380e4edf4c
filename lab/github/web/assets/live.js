// Keeps each element marked `data-live` as the server would render it now. The comment box is not one.
const REFRESH_MS = 1500;
const AWAY = 'The stand-in does not answer. Is the demo still running?';

const notice = document.getElementById('notice');
const lastServed = new Map(liveRegions(document).map((region) => [region.id, region.innerHTML]));
let latestRefresh = 0;
let submitting = false;

function liveRegions(page) {
  return [...page.querySelectorAll('[data-live]')];
}

function tell(message) {
  notice.textContent = message;
  notice.hidden = message === '';
}

async function pageIn(response) {
  return new DOMParser().parseFromString(await response.text(), 'text/html');
}

function nameOf(details) {
  return `${details.closest('[id]').id} ${details.querySelector('summary')?.textContent}`;
}

function redraw(region, fresh) {
  const wasOpen = new Map([...region.querySelectorAll('details')].map((each) => [nameOf(each), each.open]));
  region.replaceChildren(...fresh.childNodes);
  for (const each of region.querySelectorAll('details')) each.open = wasOpen.get(nameOf(each)) ?? each.open;
}

async function refresh() {
  const turn = ++latestRefresh;
  const page = await pageIn(await fetch(location.href));
  if (turn !== latestRefresh) return;
  if (notice.textContent === AWAY) tell('');
  for (const fresh of liveRegions(page)) {
    const region = document.getElementById(fresh.id);
    if (!region || lastServed.get(fresh.id) === fresh.innerHTML) continue;
    lastServed.set(fresh.id, fresh.innerHTML);
    redraw(region, fresh);
  }
}

async function submit(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const response = await fetch(button?.getAttribute('formaction') ?? form.action, { method: 'POST', body });
  const page = await pageIn(response);
  tell(page.getElementById('problem')?.textContent ?? '');
  if (response.ok && form.elements.body) form.reset();
  await refresh();
}

async function keepFresh() {
  if (!document.hidden) await refresh().catch(() => tell(AWAY));
  setTimeout(() => void keepFresh(), REFRESH_MS);
}

document.addEventListener('submit', (event) => {
  event.preventDefault();
  if (submitting) return;
  submitting = true;
  void submit(event.target, event.submitter)
    .catch(() => tell(AWAY))
    .finally(() => (submitting = false));
});

document.addEventListener('change', ({ target }) => {
  if (target.id === 'login') submit(target.form).catch(() => tell(AWAY));
});

notice.addEventListener('click', () => tell(''));
setTimeout(() => void keepFresh(), REFRESH_MS);
