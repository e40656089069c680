#!/usr/bin/env python3
"""The share of new and changed targets that a refresh finds on a simulated news site: refresh.py [SEED_COUNT].

After a complete crawl, the site advances by a day before each of five refreshes, whose budget is a fifth of its pages.
"""

import datetime
import random
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon, Server
from sites import make_article, make_page, make_sentences

SECTIONS = ("science", "sport", "politics", "culture", "business", "travel")
PAGE_SIZE, DAILY_ARTICLE_COUNT, INITIAL_DAY_COUNT, REFRESH_COUNT = 20, 20, 50, 5


class NewsSite:
    """Most science articles are targets, and `target_share` of the others. Edits get rarer as an article ages."""

    def __init__(self, seed, has_sitemap, target_share):
        self.target_share = target_share
        self.rng, self.has_sitemap, self.day, self.articles = random.Random(seed), has_sitemap, 0, []
        for _ in range(INITIAL_DAY_COUNT):
            self.advance_day()
        for article in self.articles:
            article["modified"] -= datetime.timedelta(days=self.day - article["day"] + 2)

    def advance_day(self):
        """Returns the paths of the targets that are new or changed."""
        self.day += 1
        changed = [a for a in self.articles if self.rng.random() < max(0.4 / (self.day - a["day"]) ** 2, 0.001)]
        for _ in range(DAILY_ARTICLE_COUNT):
            section = self.rng.choice(SECTIONS)
            is_target = self.rng.random() < (0.7 if section == "science" else self.target_share)
            path = f"/{section}/story-{len(self.articles)}"
            changed.append({"path": path, "section": section, "day": self.day, "is_target": is_target})
            self.articles.append(changed[-1])
        for article in changed:
            article |= {"text": make_sentences(self.rng.random()), "modified": datetime.datetime.now(datetime.UTC)}
        return {article["path"] for article in changed if article["is_target"]}

    def make_sitemap(self, origin):
        entries = "".join(
            f"<url><loc>{origin}{a['path']}</loc><lastmod>{a['modified'].isoformat()}</lastmod></url>"
            for a in self.articles
        )
        return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'

    def __call__(self, request):
        _, section, name = [*request.path.split("/"), ""][:3]
        paths = [a["path"] for a in reversed(self.articles) if section in ("", a["section"])]
        if request.path == "/sitemap.xml" and self.has_sitemap:
            return 200, self.make_sitemap("http://" + request.headers["Host"]), {"Content-Type": "application/xml"}
        if not paths:
            return 404, ""
        if name.startswith("story-"):
            article = self.articles[int(name.removeprefix("story-"))]
            return make_article(name, f"<p>{'An otter. ' * article['is_target']}{article['text']}</p>", f"/{section}/0")
        if not section:
            return make_page("Front page", *paths[:10], *(f"/{name}/0" for name in SECTIONS))
        start = PAGE_SIZE * int(name)
        older = [f"/{section}/{int(name) + 1}"] * (start + PAGE_SIZE < len(paths))
        return make_page(" ".join(paths[start : start + PAGE_SIZE]), *paths[start : start + PAGE_SIZE], *older)


def measure_recall(daemon, seed, has_sitemap, target_share):
    """Returns the share found in each refresh."""
    site = NewsSite(seed, has_sitemap, target_share)
    with Server(site) as server:
        source = {"type": "website", "per_host": {"delay_ms": 0}, "sitemaps": has_sitemap}
        judge = {"type": "regex", "pattern": "otter"}
        session = daemon.start_session(source=source, seeds=[server.url + "/"], judge=judge, budget={"nodes": None})
        page_count = daemon.wait_for_state(session, timeout=3600)["fetched"]
        recalls = []
        for _ in range(REFRESH_COUNT):
            expected = {server.url + path for path in site.advance_day()}
            daemon.request_json("PATCH", session, {"budget": {"requests": page_count // 5}})
            daemon.wait_for_state(session)
            run = daemon.post(f"{session}/refresh")["run"]
            daemon.wait_for_state(session, timeout=3600)
            nodes = daemon.get(f"{session}/nodes?since_run={run}&label=target&limit=1000")["nodes"]
            recalls.append(len(expected & {node["id"] for node in nodes}) / len(expected))
        return recalls


def main(seed_count=5):
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon:
        for has_sitemap, target_share in (False, 0.02), (False, 0.4), (True, 0.4):
            results = [measure_recall(daemon, seed, has_sitemap, target_share) for seed in range(seed_count)]
            means = " ".join(f"{statistics.fmean(recalls):.2f}" for recalls in zip(*results, strict=True))
            print(f"{has_sitemap=}, {target_share=}: mean of each refresh: {means}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
