"""Small packages, and a registry on loopback that serves them to npm, pnpm, Yarn, uv, Poetry and pip."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

VERSIONS = ("1.0.0", "2.0.0")

NODE = {
    "plain": {},
    "extra": {},
    "leaf": {},
    "twig": {},
    "@scope/tool": {"dependencies": {"twig": "1.0.0"}},
    "parent": {"dependencies": {"leaf": "*"}},
    "plugin": {
        "peerDependencies": {"plain": "*", "unused": "*"},
        "peerDependenciesMeta": {"unused": {"optional": True}},
    },
    "native": {"optionalDependencies": {"native-aix": "1.0.0", "native-here": "1.0.0"}},
    "native-aix": {"os": ["aix"], "cpu": ["ppc64"], "dependencies": {"aix-helper": "1.0.0"}},
    "native-here": {"os": ["linux", "darwin"]},
    "aix-helper": {},
}
PYTHON = {
    "plain": [],
    "added": [],
    "leaf": [],
    "tool": ["twig"],
    "twig": [],
    "docs-tool": [],
    "speedup": [],
    "windows-only": [],
    "Parent.Pkg": ["leaf", "windows-only; sys_platform == 'win32'", "speedup; extra == 'fast'"],
}


def tarball(manifest):
    content, data = json.dumps(manifest).encode(), io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def wheel(name, version, needs=()):
    """Its file name and its bytes."""
    stem = f"{name.lower().replace('-', '_').replace('.', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: fast"]
    files = {
        "METADATA": "\n".join([*lines, *(f"Requires-Dist: {need}" for need in needs), ""]),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "".join(f"{stem}.dist-info/{each},,\n" for each in ("METADATA", "WHEEL", "RECORD")),
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for each, text in files.items():
            archive.writestr(f"{stem}.dist-info/{each}", text)
    return f"{stem}-py3-none-any.whl", data.getvalue()


def _pages(address):
    for name, keys in NODE.items():
        versions = {}
        for version in VERSIONS:
            manifest = {"name": name, "version": version, **keys}
            path, data = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz", tarball(manifest)
            integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
            dist = {"tarball": address + path, "integrity": integrity, "shasum": hashlib.sha1(data).hexdigest()}
            versions[version] = manifest | {"dist": dist}
            yield path, ("application/octet-stream", data)
        times = dict.fromkeys((*VERSIONS, "created", "modified"), "2020-01-01T00:00:00.000Z")
        page = {"name": name, "dist-tags": {"latest": VERSIONS[-1]}, "versions": versions, "time": times}
        yield f"/{name}", ("application/json", json.dumps(page).encode())
    for name, needs in PYTHON.items():
        links = ""
        for file, data in (wheel(name, version, needs) for version in VERSIONS):
            links += f'<a href="/files/{file}#sha256={hashlib.sha256(data).hexdigest()}">{file}</a>'
            yield f"/files/{file}", ("application/octet-stream", data)
        yield f"/simple/{name.lower().replace('.', '-')}/", ("text/html", links.encode())


@contextmanager
def serving():
    """Gives the registry's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            kind, data = pages.get(unquote(self.path), ("text/plain", b""))
            self.send_response(200 if data else 404)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64  # a client that is refused waits a second before it tries again

    with Server(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        pages = dict(_pages(address))
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield address
        finally:
            server.shutdown()
            thread.join()
