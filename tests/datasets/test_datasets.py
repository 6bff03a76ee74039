"""The sample, and downloads from a server on the loopback interface."""

import gzip
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from skaspf.datasets import VIRAL_CAPSIDS, describe_sample, fetch_pdb, fetch_viral_capsids, sample_paths
from skaspf.io import ReadError, SkippedInputWarning, protein_text, write_protein


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Keep a test that forgets its mirror away from the network and from the user's cache."""
    monkeypatch.setenv("SKASPF_PDB_MIRROR", str(tmp_path))
    monkeypatch.setenv("SKASPF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(sample):
    first, second = (protein_text(protein, "cif").encode() for protein in sample[:2])
    files = {
        "/1aaa.cif.gz": gzip.compress(first),
        "/2BBB.cif": second,
        "/3cut.cif": first,
        "/4web.cif.gz": b"<html>Sign in</html>",
        "/5zip.cif.gz": gzip.compress(first)[:-20],
    }
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if "6slo" in self.path:
                time.sleep(1)
            elif self.path not in files:
                self.send_error(404)
            else:
                self.send_response(200)
                self.send_header("Content-Length", str(len(files[self.path]) + 99 * ("3cut" in self.path)))
                self.end_headers()
                self.wfile.write(files[self.path])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", requests=requests)
        httpd.shutdown()


def test_the_sample(sample):
    rows = describe_sample()
    assert [protein.id for protein in sample] == [row["id"] for row in rows]
    assert (len(sample), len({row["family"] for row in rows})) == (28, 17)
    assert sum(path.stat().st_size for path in sample_paths()[0].parent.iterdir()) < 500_000
    assert all(protein.observed.mean() > 0.75 and "X" not in protein.sequence for protein in sample)


def test_entries_are_downloaded_once(server, sample, tmp_path):
    proteins = fetch_pdb("2bbb, 1AAA_A", mirror=server.url)
    assert [(p.id, p.sequence) for p in proteins] == [("2bbb_A", sample[1].sequence), ("1aaa_A", sample[0].sequence)]
    server.requests.clear()
    assert fetch_pdb(["2BBB", "1aaa"], mirror=server.url, cache=tmp_path / "cache" / "pdb") == proteins
    assert server.requests == []


def test_failures_are_named_and_leave_nothing_behind(server, tmp_path):
    failing = ["3CUT", "4WEB", "5ZIP", "7NOT"]
    with pytest.warns(SkippedInputWarning) as caught:
        assert len(fetch_pdb([*failing, "1AAA"], mirror=server.url, cache=tmp_path)) == 1
    assert [str(warning.message).split()[1] for warning in caught] == [f"{entry}:" for entry in failing]
    assert [path.name for path in tmp_path.iterdir()] == ["1aaa.cif.gz"]


def test_a_silent_server_times_out(server):
    with pytest.raises(ReadError, match=r"6SLO.*timed out"):
        fetch_pdb("6SLO", mirror=server.url, timeout=0.05)


def test_a_malformed_id_is_refused_before_any_request(server):
    with pytest.raises(ValueError, match="not a PDB id"):
        fetch_pdb(["1AAA", "../x"], mirror=server.url)
    assert server.requests == []


def test_capsids_from_a_folder(sample, tmp_path):
    write_protein(sample[0], tmp_path / "c5" / "pdb1c5e.ent.gz")
    write_protein(sample[1], tmp_path / "3KZ4.cif")
    errors = []
    proteins = fetch_viral_capsids(on_error=errors.append)
    assert [protein.sequence for protein in proteins] == [sample[0].sequence, sample[1].sequence]
    assert [len(entries) for entries in VIRAL_CAPSIDS.values()] == [16, 19, 28]
    assert len({error.path for error in errors}) == 61


def test_the_real_capsids(shared_data):
    options = {"mirror": shared_data / "capsids", "on_error": lambda error: None}
    assert len(fetch_viral_capsids(**options)) == 34
    assert len(fetch_viral_capsids(all_chains=True, **options)) == 104
