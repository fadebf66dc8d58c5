"""What operations may ask of the HTTP side, which lies above them."""

from typing import Protocol

from memwell_daemon.auth.admission import Admission


class Web(Protocol):
    admission: Admission  # to the viewer

    @property
    def url(self) -> str | None:
        """Where clients reach the daemon, if `http.port` is set."""

    def viewer_url(self) -> str:
        """Returns `url`, or else opens a loopback port for the viewer alone."""

    def revoke(self, credential: str) -> None:
        """Ends the requests, streams and MCP sessions of the credential with this id, for good."""
