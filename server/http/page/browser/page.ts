import { cancelCall, hasToken, listCalls, Refusal, setToken, startDemoCall } from './api.js'
import { byId, setText } from './dom.js'
import { View } from './view.js'

/** The list is fetched every second, and a millisecond later for each call in it, so a long one costs the daemon little. */
const POLL_MS = 1000
/** A list that takes longer than this is stale, and the page must not go on saying "Live". */
const STALE_MS = 10_000

const view = new View()
const tokenInput = byId<HTMLInputElement>('token')
let timer: number | undefined
let polling: AbortController | undefined

async function poll(): Promise<void> {
  window.clearTimeout(timer)
  polling?.abort()
  polling = new AbortController()
  const { signal } = polling
  let listed = 0
  try {
    const calls = await listCalls(AbortSignal.any([signal, AbortSignal.timeout(STALE_MS)]))
    listed = calls.length
    view.show(calls)
    showState('live', 'Live')
  } catch (error) {
    if (signal.aborted) return
    if (error instanceof Refusal && error.status === 401) return askForToken()
    showState('stale', error instanceof Refusal ? error.message : 'The gateway does not answer. Trying again')
  }
  if (!document.hidden) timer = window.setTimeout(poll, POLL_MS + listed)
}

function showState(state: 'live' | 'stale' | 'locked', status: string): void {
  document.body.dataset.state = state
  setText(byId('status'), status)
  byId('sign-out').hidden = !hasToken()
  if (state === 'stale') return
  byId('sign-in').hidden = state === 'live'
  byId('calls').hidden = state === 'locked'
}

function askForToken(): void {
  if (hasToken()) showProblem('The gateway does not accept this token.')
  setToken(null)
  view.clear()
  showState('locked', 'Locked')
  tokenInput.focus()
}

function showProblem(text: string): void {
  setText(byId('problem'), text)
  byId('problem').hidden = text === ''
}

/** Does what the user asked for, and shows the outcome at once. */
async function act(action: () => Promise<void> | void): Promise<void> {
  showProblem('')
  try {
    await action()
  } catch (error) {
    showProblem(error instanceof Refusal ? error.message : 'The gateway did not answer, so that may not have happened.')
  }
  await poll()
}

byId('calls').addEventListener('click', ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return
  if (target.name === 'detail') view.openDetail(target.value)
  else if (target.closest('#demo')) void act(() => startDemoCall(target.value))
  else if (target.name === 'cancel') {
    // The button is about to go, and the focus would go with it.
    byId('open-title').focus({ preventScroll: true })
    void act(() => cancelCall(target.value))
  }
})

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault()
  void act(() => setToken(tokenInput.value.trim()))
  tokenInput.value = ''
})
byId('sign-out').addEventListener('click', () => act(() => setToken(null)))
document.addEventListener('visibilitychange', () => document.hidden || poll())
void poll()
