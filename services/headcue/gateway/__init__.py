"""The gateway: the bus over HTTP, WebSocket, webhooks and psi, and the dashboard."""
