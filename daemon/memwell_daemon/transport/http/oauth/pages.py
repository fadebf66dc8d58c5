"""What the owner's browser shows. Anyone can reach these pages, so nothing on them can approve."""

import base64
import hashlib
from functools import cache
from html import escape
from importlib import resources

from starlette.responses import HTMLResponse, RedirectResponse

from memwell_daemon.auth.oauth.consents import Consent

PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


def consent(asked: Consent, cancel_url: str) -> HTMLResponse:
    """Renders the page that tells the owner how to approve an app."""
    body = f"""
<dl>
  <dt>Calls itself</dt><dd><bdi>{escape(asked.client_name)}</bdi></dd>
  <dt>Access goes to</dt><dd>{escape(asked.destination)}</dd>
</dl>
<h2>To allow it, run this on the machine where Memwell runs</h2>
<div class="command">
  <code id="command">memctl token approve <b>{escape(asked.user_code)}</b> \
<span>--grant PROJECT=read</span></code>
  <button id="copy" type="button" hidden>Copy</button>
</div>
<p class="soft">Replace <code>PROJECT</code> with a project’s name, and <code>read</code> with
<code>write</code> to let the app store memories too. Repeat <code>--grant</code> for more
projects; the app sees no others.</p>
<p class="caution">Go on only if you began connecting this app yourself, just now.
Any app can call itself anything.</p>
<footer>
  <span id="status" class="soft" role="status">Waiting for your approval.
  <noscript><a href="">Continue once you have given it.</a></noscript></span>
  <a href="{escape(cancel_url)}">Cancel</a>
</footer>
<script>{_asset("consent.js")}</script>"""
    return _page("Connect an app to your memory?", body, 200)


def problem(message: str, back_url: str | None = None) -> HTMLResponse:
    """Returns a page that explains a refusal.

    It never redirects by itself: anyone can register an address to be sent to.
    """
    back = f'<p><a href="{escape(back_url)}">Return to the app</a></p>' if back_url else ""
    return _page("This request cannot go on", f"<p>{escape(message)}</p>{back}", 400)


def redirect(url: str) -> RedirectResponse:
    return RedirectResponse(url, 302, PRIVATE)


def _page(title: str, body: str, status: int) -> HTMLResponse:
    document = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · Memwell</title>
<style>{_asset("consent.css")}</style>
<main><header>Memwell</header><h1>{title}</h1>{body}</main>
</html>
"""
    policy = (
        f"default-src 'none'; style-src {_source('consent.css')}; "
        f"script-src {_source('consent.js')}; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    guards = {"Content-Security-Policy": policy, "X-Frame-Options": "DENY"}
    return HTMLResponse(document, status, PRIVATE | guards)


@cache
def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _source(name: str) -> str:
    digest = hashlib.sha256(_asset(name).encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
