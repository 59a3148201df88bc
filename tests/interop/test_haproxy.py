"""The manual's TLS advice, applied to the real configuration, on this machine's haproxy."""

import re
import shutil
import socket
import subprocess

import clew
from conftest import ROOT, count_with_curl, make_certificate, run
from problems import queens

HAPROXY = shutil.which("haproxy") or "/usr/sbin/haproxy"


def advised_configuration(folder, listeners, server):
    """Only the addresses differ from the stack's, as there is no Docker to name the replicas."""
    grpc, http = re.findall(r"^bind .*", (ROOT / "docs/operations.md").read_text(), re.M)
    text = (ROOT / "deploy/haproxy.cfg").read_text()
    for pattern, replacement in [
        (r"bind :50051.*", grpc.replace(":50051", f"fd@{listeners[0].fileno()}")),
        (r"bind :8080.*", http.replace(":8080", f"fd@{listeners[1].fileno()}")),
        (r"/usr/local/etc/haproxy", str(folder)),
        (r"server-template replica \d+ server:50051", f"server replica {server.address}"),
        (r"server-template replica \d+ server:8080", f"server replica {server.http_address}"),
        (r"port 50051", f"port {server.address.split(':')[1]}"),
        (r" resolvers docker init-addr none", ""),
        (r"resolvers docker\n(?: .*\n)+", ""),
        (r"maxconn \d+", "maxconn 100"),
    ]:
        text, replaced = re.subn(pattern, replacement, text)
        assert replaced, pattern
    (folder / "haproxy.cfg").write_text(text)
    return folder / "haproxy.cfg"


def test_every_client_gets_through_with_the_advised_tls(binaries, start_server, tmp_path):
    certificate = make_certificate(tmp_path)
    server = start_server("--http-listen", "127.0.0.1:0")
    free = ("127.0.0.1", 0)
    with socket.create_server(free) as grpc, socket.create_server(free) as http:
        address = f"127.0.0.1:{grpc.getsockname()[1]}"
        url = f"https://127.0.0.1:{http.getsockname()[1]}"
        command = [HAPROXY, "-db", "-f", advised_configuration(tmp_path, [grpc, http], server)]
        haproxy = subprocess.Popen(command, pass_fds=[grpc.fileno(), http.fileno()])
    try:
        with clew.Client(address, tls_ca=certificate) as client:
            assert client.count(queens(8)) == 92
        remote = ["--server", address, "--tls-ca", certificate]
        assert run(binaries / "clew", "queens", "8", "--count", *remote) == "92\n"
        assert count_with_curl(url, "--cacert", certificate) == "92"
    finally:
        haproxy.kill()
        haproxy.wait()
