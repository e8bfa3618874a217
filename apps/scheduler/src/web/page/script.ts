/** Keeps the page current, and sends its forms in place. Without it the page works by plain forms and reloads. */
export const SCRIPT = `
const byId = (id) => document.getElementById(id);
const here = (path) => new URL(path, location.origin);
let newest = 0;

function show(id, text, kind) {
  Object.assign(byId(id), { textContent: text, hidden: !text, className: 'banner ' + kind });
}

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  for (const { id, open } of part.querySelectorAll('details')) fresh.querySelector('#' + CSS.escape(id))?.toggleAttribute('open', open);
  part.replaceWith(fresh);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const turn = ++newest;
  try {
    const reply = await fetch(here('/' + location.search), { headers: { accept: 'text/html' }, signal: AbortSignal.timeout(20000) });
    const page = new DOMParser().parseFromString(await reply.text(), 'text/html');
    if (turn !== newest) return;
    if (!reply.ok || !page.querySelector('[data-live]')) throw new Error(page.getElementById('error')?.textContent ?? 'HTTP ' + reply.status);
    for (const part of document.querySelectorAll('[data-live]')) replace(part, page.getElementById(part.id));
    document.title = page.title;
    show('stale', '');
  } catch (error) {
    if (turn === newest) show('stale', 'This page is out of date: ' + error.message, 'failed');
  }
}

async function act(form) {
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const body = new URLSearchParams(new FormData(form));
  form.querySelector('button').disabled = true;
  try {
    const reply = await fetch(here(form.getAttribute('action')), { method: 'POST', body });
    const { message, error } = await reply.json();
    show('notice', message ?? error, reply.ok ? 'ok' : 'failed');
    setTimeout(() => byId('notice').textContent === message && show('notice', ''), 10000);
  } catch (error) {
    show('notice', 'No answer came, so this may or may not have happened: ' + error.message, 'failed');
  }
  await refresh();
}

if (byId('notice')) {
  addEventListener('submit', (event) => {
    if (event.target.method !== 'post') return;
    event.preventDefault();
    act(event.target);
  });
  byId('notice').onclick = () => show('notice', '');
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 3000));
    // Replacing the text would take away what a person is copying.
    if (!document.hidden && getSelection().isCollapsed) await refresh();
  }
}
`;
