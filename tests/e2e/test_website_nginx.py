"""HTTPS, HTTP/2, redirects between hosts and the scopes, against nginx. libcurl resolves *.localhost to loopback."""

import subprocess
import types

import pytest

from harness import Daemon, wait_until
from nginx import NGINX, find_free_port, run_nginx
from sites import Crawl

pytestmark = pytest.mark.skipif(not NGINX.exists(), reason="nginx is not installed")
HOSTS = [f"{name}.localhost" for name in ("otter", "www.otter", "blog.otter", "beaver")]


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """Plain HTTP redirects to HTTPS, and otter.localhost to its www, which links to two other hosts."""
    directory, http_port, https_port = tmp_path_factory.mktemp("nginx"), find_free_port(), find_free_port()
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert"
    )
    names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in HOSTS)
    subprocess.run([*command.split(), "-addext", names], cwd=directory, check=True, capture_output=True)
    bare, www, blog, other = (f"https://{host}:{https_port}" for host in HOSTS)
    servers = f"""
        ssl_certificate {directory}/cert; ssl_certificate_key {directory}/key; gzip on; gzip_min_length 1;
        server {{ listen 127.0.0.1:{http_port}; return 301 https://$host:{https_port}$request_uri; }}
        server {{ listen 127.0.0.1:{https_port} ssl http2; server_name {HOSTS[0]}; return 308 {www}$request_uri; }}
        server {{ listen 127.0.0.1:{https_port} ssl http2; server_name {" ".join(HOSTS[1:])}; default_type text/html;
                  location = /robots.txt {{ return 200 "User-agent: *\\nDisallow: /private"; }}
                  location = /moved {{ return 302 {other}/new; }}
                  location = /gate {{
                      add_header Set-Cookie "pass=1; Secure; Domain=otter.localhost";
                      if ($cookie_pass) {{ return 200 "Behind the gate of $host"; }}
                      return 302 /gate;
                  }}
                  location / {{ return 200 "$host$uri <a href={bare}/>a</a> <a href={blog}/>b</a>
                      <a href={other}/>c</a> <a href=/private>d</a> <a href={www}/moved>e</a>
                      <a href={www}/gate>f</a>"; }}
        }}"""
    with run_nginx(servers, https_port, "$scheme $server_protocol $uri") as log:
        yield types.SimpleNamespace(
            url=www,
            blog=blog,
            other=other,
            log=log,
            certificate=str(directory / "cert"),
            plain=f"{HOSTS[0]}:{http_port}",
        )


@pytest.mark.parametrize("scope, added_count", [("host", 0), ("domain", 1), ("any", 3)])
def test_a_site_is_crawled_through_its_redirects_over_http2(tmp_path, web, scope, added_count):
    with Daemon(tmp_path, env={"SSL_CERT_FILE": web.certificate}) as daemon:
        crawl = Crawl(daemon, web, f"http://{web.plain}", source={"scope": scope})
        added_pages = [web.blog + "/", web.other + "/", web.other + "/new"][:added_count]
        assert sorted(crawl.pages) == sorted(["/", "/gate", *added_pages])
        assert crawl.reasons["/private"] == "robots.txt disallows it"
    requests = [line.split() for line in web.log.read_text().splitlines()]
    assert {protocol for scheme, protocol, _ in requests if scheme == "https"} == {"HTTP/2.0"}
    assert "/private" not in {path for _, _, path in requests}


def test_an_untrusted_certificate_is_named(daemon, web):
    crawl = Crawl(daemon, web, wait=False, source={"retry_seconds": 1})
    wait_until(lambda: "certificate" in str(daemon.get(crawl.session)) + str(crawl.reasons), "the reason")
    assert not crawl.pages


def test_a_seed_without_a_scheme_or_tls_suggests_http(daemon, web):
    crawl = Crawl(daemon, web, web.plain, wait=False)
    daemon.wait_for_state(crawl.session)
    [reason] = crawl.reasons.values()
    assert "TLS" in reason and f"http://{web.plain}" in reason
