"""The peers of websites.py: website_peers.py trafilatura|resiliparse FILE... | crawl4ai URL PAGE_COUNT.

Each imports its library only when it is chosen, and reports its CPU time without that import on the last line."""

import asyncio
import json
import sys
import time
from pathlib import Path


def run_trafilatura(*paths: str) -> float:
    import trafilatura

    start = time.process_time()
    for path in paths:
        html = Path(path).read_text("utf-8-sig")
        document = trafilatura.extract(html, output_format="json", with_metadata=True, include_comments=False)
        print(document or "{}")
    return start


def run_resiliparse(*paths: str) -> float:
    from resiliparse.extract.html2text import extract_plain_text

    start = time.process_time()
    for path in paths:
        print(json.dumps({"text": extract_plain_text(Path(path).read_text("utf-8-sig"), main_content=True)}))
    return start


def run_crawl4ai(url: str, page_count: str) -> float:
    from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

    async def crawl_site() -> int:
        """A breadth-first crawl in batches of 16, which avoids the overhead of the library's own dispatcher."""
        origin, queue, seen, done_count = url.rpartition("/")[0] + "/", [url], {url}, 0
        markdown_count = 0
        config = CrawlerRunConfig(cache_mode=CacheMode.DISABLED, verbose=False)
        async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
            while done_count < min(len(queue), int(page_count)):
                batch = queue[done_count : min(done_count + 16, int(page_count))]
                for result in await asyncio.gather(*(crawler.arun(link, config=config) for link in batch)):
                    markdown_count += bool(result.markdown)
                    links = dict.fromkeys(link["href"].partition("#")[0] for link in result.links.get("internal", []))
                    queue += [
                        link
                        for link in links
                        if link.startswith(origin) and link.endswith(".html") and link not in seen
                    ]
                    seen.update(links)
                done_count += len(batch)
        # Pages that it fails on count in its favor.
        assert markdown_count > 0.9 * done_count, f"only {markdown_count} of {done_count} pages have Markdown"
        return done_count

    start = time.process_time()
    print(asyncio.run(crawl_site()))
    return start


if __name__ == "__main__":
    start_time = globals()["run_" + sys.argv[1]](*sys.argv[2:])
    print(time.process_time() - start_time)
