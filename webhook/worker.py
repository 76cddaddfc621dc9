"""A gunicorn worker that idle and slow clients can't starve.

It is our own because the API server opens spare TLS connections in bursts and leaves them silent, and none
of gunicorn's workers bears that. `gthread` gives a thread to each half-done handshake or request, so a
burst times reviews out unless it has dozens, and it waits in its main loop while a connection closes.
`sync` has no keep-alive, which makes it 15 times slower.

Here the main loop serves all sockets without blocking on any.
A large request goes to a thread once it is whole. A usual one is answered on the spot, which takes less
time than the switch to a thread and back.
"""

import logging
import selectors
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

from webhook.connection import Connection, Need
from webhook.waiting import Waiting

MAX_CONNECTIONS = 512
LARGE_BYTES = 64 * 1024  # a request over this is large
MAX_LARGE_BYTES = 32 * 1024 * 1024  # of all large requests together
LAST_CALL_SECONDS = 1.0  # after draining, for a request that a client is about to send
_ACCEPTS_PER_TURN = 32  # so that a burst of new clients doesn't queue behind the busy ones
_TICK_SECONDS = 0.25
_EVENTS = {Need.READ: selectors.EVENT_READ, Need.WRITE: selectors.EVENT_WRITE}

log = logging.getLogger(__name__)


class Worker(ThreadWorker):  # type: ignore[misc]
    """`self.app` is a `webhook.server.Server`. Only its first listener speaks TLS."""

    sockets: list[Any]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._connections: set[Connection] = set()
        self._waiting: Waiting[Connection] = Waiting()
        self._large: dict[Connection, None] = {}  # oldest first
        self._next_tick = 0.0

    def run(self) -> None:
        # After each system call the main loop waits this long for the busy thread to yield.
        sys.setswitchinterval(0.001)
        self.poller.register(
            self.method_queue.fileno(), selectors.EVENT_READ, self.method_queue.run_callbacks
        )
        while self.alive:
            self._turn()
        # Endpoints take a while to drop this pod. Each response now says `Connection: close`.
        self.app.draining.set()
        log.info("draining", extra={"seconds": self.app.drain})
        drained = time.monotonic() + self.app.drain
        while time.monotonic() < drained:
            self._turn()
        self._stop_listening()
        last_call = time.monotonic() + LAST_CALL_SECONDS
        while self._connections:
            self._turn()
            if time.monotonic() > last_call:
                for connection in self._waiting.idle():
                    self._close(connection)

    def accept(self, listener: Any) -> None:
        for _ in range(_ACCEPTS_PER_TURN):
            if not (self._has_room() and self._accept_one(listener)):
                return
            if len(self._connections) > MAX_CONNECTIONS:
                self._close(self._waiting.most_expendable(time.monotonic()))

    def _turn(self) -> None:
        if self.sockets:
            self.set_accept_enabled(self._has_room())
        self.wait_for_and_dispatch_events(_TICK_SECONDS)
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + _TICK_SECONDS
            self.notify()
            if not self.is_parent_alive():
                sys.exit()
            for connection in self._waiting.overdue(now):
                self._close(connection)

    def _has_room(self) -> bool:
        return len(self._connections) < MAX_CONNECTIONS or bool(self._waiting)

    def _accept_one(self, listener: Any) -> bool:
        try:
            transport, client = listener.accept()
        except OSError:
            return False
        try:
            transport.setblocking(False)
            transport.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if listener is self.sockets[0]:
                context = self.app.tls.current().context
                transport = context.wrap_socket(transport, server_side=True, do_handshake_on_connect=False)
        except OSError:  # the client has already gone
            transport.close()
            return True
        connection = Connection(self.cfg, self.app.metrics, transport, client)
        self._connections.add(connection)
        self._wait(connection, Need.READ)
        return True

    def _stop_listening(self) -> None:
        self.set_accept_enabled(False)
        for listener in self.sockets:
            # Closing a listener resets the connections still queued on it.
            for _ in range(self.cfg.backlog):
                if not self._accept_one(listener):
                    break
            listener.close()
        self.sockets = []

    def _advance(self, connection: Connection, _transport: object = None) -> None:
        if connection not in self._connections:  # evicted earlier in this turn
            return
        need = connection.advance()
        large = connection.held_bytes > LARGE_BYTES
        if large:
            self._large[connection] = None
        else:
            self._large.pop(connection, None)
        if need is Need.CLOSE:
            self._close(connection)
        elif need is not Need.ANSWER:
            self._wait(connection, need)
        elif large:
            self._unwatch(connection)
            answered = self.tpool.submit(self._answer, connection)
            answered.add_done_callback(lambda _: self.method_queue.defer(self._advance, connection))
        else:
            self._answer(connection)
            self._waiting.restart(connection, time.monotonic())
            self._wait(connection, connection.need_after_answer)
        if large:
            self._shed_large()

    def _answer(self, connection: Connection) -> None:
        try:
            connection.respond(self.handle_request(connection.request, connection))
        except Exception:
            log.exception("failed to answer a request")
            connection.sock.clear()
            connection.refuse(HTTPStatus.INTERNAL_SERVER_ERROR, "Veneer has a bug. Its log has the details.")

    def _shed_large(self) -> None:
        for connection in list(self._large):
            if sum(held.held_bytes for held in self._large) <= MAX_LARGE_BYTES:
                return
            if connection in self._waiting:
                connection.refuse(HTTPStatus.SERVICE_UNAVAILABLE, "Too many large requests. Try again.")
                del self._large[connection]
                self._wait(connection, connection.need_after_answer)

    def _wait(self, connection: Connection, need: Need) -> None:
        watch = self.poller.modify if connection in self._waiting else self.poller.register
        watch(connection.transport, _EVENTS[need], partial(self._advance, connection))
        self._waiting.add(connection, connection.idle, time.monotonic())

    def _unwatch(self, connection: Connection) -> None:
        if connection in self._waiting:
            self._waiting.remove(connection)
            self.poller.unregister(connection.transport)

    def _close(self, connection: Connection) -> None:
        self._unwatch(connection)
        self._connections.remove(connection)
        self._large.pop(connection, None)
        with suppress(OSError):
            connection.transport.close()
