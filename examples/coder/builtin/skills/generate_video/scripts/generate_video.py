"""Saves a video, made by the Gemini API from the description on standard input.

A skill's folder must work alone, so this shares no module with its sibling.
"""

import argparse
import base64
import http.client
import json
import os
import re
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

KEY = os.environ.get("HARDY_MEDIA_KEY", "").strip()
BASE = (os.environ.get("HARDY_MEDIA_URL") or "https://generativelanguage.googleapis.com/v1beta").rstrip("/")
MODEL = os.environ.get("HARDY_VIDEO_MODEL") or "gemini-omni-1.2-flash"


class Failure(Exception):
    """Something to tell the user, with the HTTP status if there was one."""

    def __init__(self, message, status=0):
        super().__init__(message)
        self.status = status


def is_safe(url):
    parts = urllib.parse.urlsplit(url)
    return parts.scheme == "https" or parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")


class Redirects(urllib.request.HTTPRedirectHandler):
    """Follows a download anywhere safe, but gives the key to the API alone."""

    def redirect_request(self, request, response, code, message, headers, url):
        if request.data is not None or not is_safe(url):
            return None
        redirected = urllib.request.Request(url)
        if urllib.parse.urlsplit(url)[:2] == urllib.parse.urlsplit(BASE)[:2]:
            redirected.add_unredirected_header("x-goog-api-key", KEY)
        return redirected


def send(path, timeout, body=None):
    request = urllib.request.Request(BASE + path)
    request.add_unredirected_header("x-goog-api-key", KEY)
    if body is not None:
        request.data = json.dumps(body).encode()
        request.add_header("Content-Type", "application/json")
    try:
        with urllib.request.build_opener(Redirects).open(request, timeout=timeout) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        try:
            detail = json.load(error)
            detail = (detail[0] if isinstance(detail, list) else detail)["error"]["message"]
        except (ValueError, LookupError, TypeError, OSError, http.client.HTTPException):
            detail = error.reason
        hint = " If the model is retired, set HARDY_VIDEO_MODEL." if error.code == 404 and body else ""
        raise Failure(f"the API answered {error.code}: {detail}{hint}", error.code) from None
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"the connection to the API failed: {error}") from None


def generate(response_format, timeout):
    """Returns the part of the model's output that has the format's type."""
    prompt = sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()
    if not prompt:
        raise Failure("there is no description on standard input")
    body = {"model": MODEL, "input": prompt, "response_format": response_format}
    reply = json.loads(send("/interactions", timeout, body))
    parts = [p for s in reply.get("steps", []) if s.get("type") == "model_output" for p in s.get("content", [])]
    for part in reversed(parts):
        if part.get("type") == response_format["type"]:
            return part
    said = " ".join(p.get("text", "") for p in parts) or reply.get("error") or "it may have been filtered"
    raise Failure(f"the model made no {response_format['type']} (status {reply.get('status')}): {said}")


def check(output, suffixes):
    """Refuses, before anything is paid for, what would fail afterwards."""
    if not KEY:
        raise Failure("HARDY_MEDIA_KEY is not set; set it to a Gemini API key before starting the coder")
    if not (KEY.isascii() and KEY.isprintable()):
        raise Failure("HARDY_MEDIA_KEY holds characters that no key has")
    if not is_safe(BASE):
        raise Failure("HARDY_MEDIA_URL must begin with https://, unless it is on this machine")
    if not output.lower().endswith(suffixes):
        raise Failure(f"the output's name must end in {suffixes[0]}")
    if os.path.lexists(output):
        raise Failure(f"{output} exists; choose another name")
    os.makedirs(os.path.dirname(output) or ".", exist_ok=True)
    open(output, "xb").close()
    os.remove(output)


def collect(file_id, deadline):
    """Waits for a file to be ready, through brief outages, and returns it."""
    path = "/files/" + urllib.parse.quote(file_id, safe="")
    resume = f"collect it later with --resume {file_id}"
    pause = 0.25
    while True:
        try:
            info = json.loads(send(path, timeout=60))
            if info.get("state") == "ACTIVE":
                return send(path + ":download?alt=media", timeout=120)
        except Failure as failure:
            if 0 < failure.status < 500 and failure.status != 429:
                raise Failure(f"{failure}; if the video exists, {resume}") from None
            info = {"state": failure}
        if info.get("state") == "FAILED":
            raise Failure(f"the video failed: {info.get('error', {}).get('message', 'no reason was given')}")
        if time.monotonic() + pause > deadline:
            raise Failure(f"the video is not ready ({info.get('state')}); {resume}")
        time.sleep(pause)
        pause = min(2 * pause, 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", help="a new .mp4 file")
    parser.add_argument("--aspect", default="16:9", choices=["16:9", "9:16"])
    parser.add_argument("--seconds", default=5, type=int, choices=range(3, 16), metavar="3..15")
    parser.add_argument("--wait", default=600, type=int, help="seconds to wait for the video")
    parser.add_argument("--resume", metavar="ID", help="collect a video that an earlier run began")
    args = parser.parse_args()
    check(args.output, (".mp4",))

    deadline = time.monotonic() + args.wait
    if args.resume:
        data = collect(args.resume, deadline)
    else:
        wanted = {"type": "video", "delivery": "uri", "aspect_ratio": args.aspect, "duration": f"{args.seconds}s"}
        # Hanging up early would not stop the charge, so a short wait does not apply here.
        video = generate(wanted, timeout=max(args.wait, 600))
        if video.get("data"):
            data = base64.b64decode(video["data"], validate=True)
        else:
            # Only the id is taken from the address, so a reply cannot send the key elsewhere.
            file_id = re.findall(r"\bfiles/([\w-]+)", video["uri"], re.ASCII)[0]
            print(f"Waiting for video {file_id}", flush=True)
            data = collect(file_id, deadline)
    if data[4:8] != b"ftyp":
        raise Failure("what the API sent is not an MP4 file")
    with open(args.output, "xb") as file:
        file.write(data)
    print(f"Saved {args.output} ({len(data)} bytes)")


def explain(error):
    """Returns one printable line, without the key, which a server may echo."""
    text = str(error) if isinstance(error, (Failure, OSError)) else f"the API's reply was not understood: {error!r}"
    text = text.replace(KEY, "[key]") if KEY else text
    return "".join(c if c.isprintable() else " " for c in text[:1000])


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit("generate_video: " + explain(error))
