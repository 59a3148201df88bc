"""curl on the HTTP port with TLS, and Graphviz on a trace."""

import xml.etree.ElementTree as xml

import pytest
from conftest import count_with_curl, make_certificate, run


@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
def test_curl_gets_through_only_with_its_certificate(start_server, tmp_path, version):
    certificate = make_certificate(tmp_path)
    tls = ["--tls-cert", certificate, "--tls-key", tmp_path / "key.pem"]
    server = start_server("--http-listen", "127.0.0.1:0", *tls, "--tls-client-ca", certificate)
    url = f"https://{server.http_address}"
    trusting = [version, "--cacert", certificate]
    assert count_with_curl(url, *trusting, "--cert", tmp_path / "clew.pem") == "92"
    for refused in ([url, *trusting], [f"http://{server.http_address}"]):
        with pytest.raises(AssertionError, match="curl: "):
            count_with_curl(*refused)


def test_graphviz_draws_a_trace_with_the_users_own_text(binaries):
    item = '"<b>&amp;\\N'
    dot = run(binaries / "clew", "permutations", item, "b", "--trace", "--format", "dot")
    drawing = xml.fromstring(run("dot", "-Tsvg", input=dot))
    assert [text.text for text in drawing.iterfind(".//{*}text")].count(f"take {item}") == 2
