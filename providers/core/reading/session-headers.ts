/** Routers keep a session's requests on one cache by these, whatever the protocol. */
export const SESSION_HEADERS = ['x-session-id', 'x-session-affinity']
