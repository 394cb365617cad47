"""Saves an image, made by the Gemini API from the description on standard input.

A skill's folder must work alone, so this shares no module with its sibling.
"""

import argparse
import base64
import http.client
import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request

KEY = os.environ.get("HARDY_MEDIA_KEY", "").strip()
BASE = (os.environ.get("HARDY_MEDIA_URL") or "https://generativelanguage.googleapis.com/v1beta").rstrip("/")
MODEL = os.environ.get("HARDY_IMAGE_MODEL") or "gemini-nano-banana-2.1"


class Failure(Exception):
    """Something to tell the user."""


def is_safe(url):
    parts = urllib.parse.urlsplit(url)
    return parts.scheme == "https" or parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")


class Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args):
        return None  # the key and the description go to one address only


def send(path, timeout, body):
    request = urllib.request.Request(BASE + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
    request.add_unredirected_header("x-goog-api-key", KEY)
    try:
        with urllib.request.build_opener(Redirects).open(request, timeout=timeout) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        try:
            detail = json.load(error)
            detail = (detail[0] if isinstance(detail, list) else detail)["error"]["message"]
        except (ValueError, LookupError, TypeError, OSError, http.client.HTTPException):
            detail = error.reason
        hint = " If the model is retired, set HARDY_IMAGE_MODEL." if error.code == 404 else ""
        raise Failure(f"the API answered {error.code}: {detail}{hint}") from None
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"the connection to the API failed: {error}") from None


def generate(response_format, timeout):
    """Returns the part of the model's output that has the format's type."""
    prompt = sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()
    if not prompt:
        raise Failure("there is no description on standard input")
    body = {"model": MODEL, "input": prompt, "response_format": response_format, "store": False}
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", help="a new .jpg file")
    parser.add_argument("--aspect", default="1:1", choices="1:1 2:3 3:2 3:4 4:3 4:5 5:4 9:16 16:9 21:9".split())
    parser.add_argument("--size", default="1K", choices=["1K", "2K", "4K"], type=str.upper)
    args = parser.parse_args()
    check(args.output, (".jpg", ".jpeg"))

    wanted = {"type": "image", "mime_type": "image/jpeg", "aspect_ratio": args.aspect, "image_size": args.size}
    data = base64.b64decode(generate(wanted, timeout=280)["data"], validate=True)
    if not data:
        raise Failure("the image is empty")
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
        sys.exit("generate_image: " + explain(error))
