"""Serve the built website to this machine, since a page opened from disk cannot start Python."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class _Handler(SimpleHTTPRequestHandler):
    """Serve a folder's files quietly, and have the browser check each time for a newer one."""

    # The system's own table may lack these, and a browser runs no module of another type.
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript"}

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # a reload shows the latest build
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


def serve(root: Path, port: int) -> None:
    """Serve the site of the book in `root` until interrupted.

    A busy port is refused, not swapped for another: a browser keeps edits apart for each port.
    """
    site = root / "_build" / "html"
    if not (site / "index.html").is_file():
        raise ValueError(f"{site} holds no website. `notes-lib build` makes it")
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, directory=str(site)))
    except (OSError, OverflowError) as error:
        raise ValueError(
            f"port {port} cannot be used ({error}). Name another with --port"
        ) from None
    with server:
        print(f"The book is at http://127.0.0.1:{server.server_port}/ until Ctrl+C", flush=True)
        server.serve_forever()
