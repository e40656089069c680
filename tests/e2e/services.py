"""Loopback mocks of the services of the shipped sources, with their paging, limits and errors."""

import base64
import datetime
import re
import time
from xml.sax.saxutils import escape

from mock_service import MockService


def read_year(pattern, text):
    match = re.search(pattern + r"(\d{4})", text)
    return match and match[1]


class OpenAlex(MockService):
    """Counts credits. Past the daily `allowance` it draws on `prepaid`, as the gateway does.

    A request with an API key has `key_allowance` instead. With `is_minimal`, works have only titles and links.
    """

    name = "openalex"

    def __init__(
        self, graph, faults=None, allowance=10**6, key_allowance=10**6, day_seconds=86400, prepaid=0, is_minimal=False
    ):
        super().__init__(graph, faults)
        self.allowances = {False: allowance, True: key_allowance}
        self.day_seconds, self.prepaid, self.is_minimal = day_seconds, prepaid, is_minimal
        self.credits = self.prepaid_used = self.search_count = self.day_end = 0

    def get_id(self, node):
        return f"W{node}"

    def get_raw_id(self, node):
        return f"https://doi.org/10.5555/PAPER.{node}"

    def is_list(self, call):
        return call.query.get("filter", "").startswith("cites:")

    def make_rate_limit_response(self):
        """The per-second rejection has the headers of an exhausted daily quota."""
        body = {"error": "Rate limit exceeded", "message": "Rate limit exceeded: 10 requests per second."}
        return 429, body, {"Retry-After": 1, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 30000}

    def make_work(self, node):
        paper = self.graph.get_paper(node)
        work = {
            "id": f"https://openalex.org/W{node}",
            "title": paper["title"],
            "cited_by_count": len(self.graph.in_links[node]),
            "referenced_works": [f"https://openalex.org/W{target}" for target in self.graph.out_links[node]],
        }
        if self.is_minimal:
            return work
        positions = {}
        for index, word in enumerate((paper["abstract"] or "").split()):
            positions.setdefault(word, []).append(index)
        first_page, last_page = map(str, paper["pages"])
        return work | {
            "doi": paper["doi"] and "https://doi.org/" + paper["doi"],
            "publication_year": paper["year"],
            "type": "article",
            "ids": {"pmid": f"https://pubmed.ncbi.nlm.nih.gov/{node}"},
            "authorships": [{"author": {"display_name": f"{given} {family}"}} for family, given in paper["authors"]],
            "primary_location": {"source": {"display_name": paper["venue"]}},
            "biblio": {
                "volume": paper["volume"],
                "issue": paper["issue"],
                "first_page": first_page,
                "last_page": last_page,
            },
            "is_retracted": paper["is_retracted"],
            "abstract_inverted_index": dict(reversed(positions.items())) or None,
        }

    def list_nodes(self, query):
        """Returns None if the query is invalid."""
        conditions = query.get("filter", "")
        if text := query.get("search", query.get("search.exact")):
            self.search_count += 1
            if re.search(r"\||(?<!\S)!", text) or ("search" in query and re.search(r"[?*]", text)):
                return None
            years = (read_year(end + "_publication_date:", conditions) for end in ("from", "to"))
            return self.graph.search(text, *years)
        conditions, _, first_date = conditions.partition(",from_publication_date:")
        name, _, values = conditions.partition(":")
        if values.count("|") >= 100:
            return None
        nodes = self.find_nodes(values.split("|"))
        links = {"cites": self.graph.in_links, "cited_by": self.graph.out_links}.get(name)
        nodes = {neighbor for node in nodes for neighbor in links[node]} if links else nodes
        if first_date:
            nodes = [node for node in nodes if f"{self.graph.get_paper(node)['year']}-01-01" >= first_date]
        return sorted(nodes, reverse=True)

    def respond(self, call):
        if call.path == EuropePmc.base_path + "/search":
            call.path = "/search"
            return EuropePmc(self.graph).respond(call)
        if time.time() >= self.day_end:
            self.day_end, self.remaining = time.time() + self.day_seconds, dict(self.allowances)
        has_key = "Authorization" in call.headers
        price = 0 if call.path != "/works" else 10 if call.query.keys() & {"search", "search.exact"} else 1
        reset_seconds = int(self.day_end - time.time()) + 1
        excess = max(0, price - self.remaining[has_key])
        if excess > self.prepaid - self.prepaid_used:
            body = {"error": "Rate limit exceeded", "message": "Insufficient budget."}
            return 429, body, {"Retry-After": reset_seconds, "X-RateLimit-Remaining": 0}
        self.credits += price
        self.remaining[has_key] -= price - excess
        self.prepaid_used += excess
        return *self.make_content(call), {
            "X-RateLimit-Remaining": self.remaining[has_key],
            "X-RateLimit-Reset": reset_seconds,
            "X-RateLimit-Credits-Used": price,
        }

    def make_content(self, call):
        if call.path != "/works":
            node = "pmcid:" not in call.path and self.find_node(call.path)
            return (200, self.make_work(node)) if node else (404, "<!doctype html>Not Found")
        nodes, size = self.list_nodes(call.query), int(call.query.get("per_page", 25))
        if nodes is None or size > 100:
            return 400, {"error": "Invalid query parameters error.", "message": "The query is invalid."}
        cursor = call.query.get("cursor", "*")
        page, next_start = call.get_page(nodes, 0 if cursor == "*" else int(base64.b64decode(cursor)[3:]), size)
        next_cursor = base64.b64encode(b"\xfb\xff\xfe%d" % (next_start or len(nodes))).decode()
        meta = {"count": len(nodes), "next_cursor": next_cursor if len(page) == size else None}
        return 200, {"meta": meta, "results": list(map(self.make_work, page))}


class SemanticScholar(MockService):
    """A page of a list has at most 100 items, and one whose `limit` exceeds `max_limit` is an error."""

    name, base_path, withheld_node, max_limit = "semantic-scholar", "/graph/v1", None, 1000

    def get_id(self, node):
        return f"{node:a>40}"

    def get_raw_id(self, node):
        return f"doi:10.5555/paper.{node}"

    def is_list(self, call):
        return call.path.endswith(("/references", "/citations"))

    def make_rate_limit_response(self):
        return 429, {"message": "Too Many Requests", "code": "429"}

    def make_paper(self, node):
        paper = self.graph.get_paper(node)
        return {key: paper[key] for key in ("title", "abstract", "year", "venue")} | {
            "paperId": self.get_id(node),
            "authors": [{"name": f"{given} {family}"} for family, given in paper["authors"]],
            "journal": {"volume": paper["volume"], "pages": "\n  {} - {}".format(*paper["pages"])},
            "publicationTypes": ["JournalArticle"],
            "externalIds": {"DOI": paper["doi"], "PubMed": str(node), "CorpusId": node},
            "citationCount": len(self.graph.in_links[node]),
            "referenceCount": len(self.graph.out_links[node]),
        }

    def search(self, call):
        is_bulk, dates = call.path.endswith("/bulk"), call.query.get("publicationDateOrYear", "")
        text = call.query["query"]
        text = re.sub(r"(?<!\w)-", "NOT ", text).replace("|", " OR ") if is_bulk else text.lower()
        nodes = self.graph.search(text, read_year("^", dates), read_year(":", dates))
        start = int(call.query["token"][1:]) if "token" in call.query else int(call.query.get("offset", 0))
        page, next_start = call.get_page(nodes, start, 1000 if is_bulk else int(call.query["limit"]))
        paging = {"token": next_start and f"T{next_start}"} if is_bulk else {"next": next_start} if next_start else {}
        return 200, {"total": len(nodes), **paging, **({"data": list(map(self.make_paper, page))} if page else {})}

    def respond(self, call):
        if call.path == "/paper/batch":
            papers = [node and self.make_paper(node) for node in map(self.find_node, call.body["ids"])]
            return (200, papers) if any(papers) else (400, {"error": "No valid paper ids given"})
        if call.path.startswith("/paper/search"):
            return self.search(call)
        node = self.find_node(call.path)
        if not node:
            return 404, {"error": "Paper not found"}
        if not self.is_list(call):
            return 200, self.make_paper(node)
        is_outgoing = call.path.endswith("/references")
        if is_outgoing and node == self.withheld_node:
            return 200, {"data": None, "citingPaperInfo": {"openAccessPdf": {"disclaimer": "Elided by the publisher"}}}
        if int(call.query["limit"]) > self.max_limit:
            return 400, {"error": "Response would exceed maximum size"}
        key, links = ("citedPaper", self.graph.out_links) if is_outgoing else ("citingPaper", self.graph.in_links)
        page, next_start = call.get_page(links[node], int(call.query["offset"]), 100)
        data = [{key: self.make_paper(neighbor)} for neighbor in page] + [{key: {"paperId": None}}] * bool(page)
        return 200, {"data": data, **({"next": next_start} if next_start else {})}


class EuropePmc(MockService):
    """A page of a list has at most 100 items. Node N has the PMID N and the PMCID PMCN."""

    name, base_path = "europe-pmc", "/europepmc/webservices/rest"

    def get_id(self, node):
        return f"MED/{node}"

    def get_raw_id(self, node):
        return f"https://pubmed.ncbi.nlm.nih.gov/{node}/"

    def is_list(self, call):
        return call.path != "/search"

    def make_rate_limit_response(self):
        return 200, {"version": "6.9"}

    def make_summary(self, node):
        paper = self.graph.get_paper(node)
        return {
            "source": "MED",
            "id": str(node),
            "title": paper["title"],
            "authorString": ", ".join(f"{family} {given[:1]}" for family, given in paper["authors"]) + ".",
            "journalAbbreviation": "J J",
            "pubYear": paper["year"],
        }

    def make_record(self, node):
        paper = self.graph.get_paper(node)
        return self.make_summary(node) | {
            "pubYear": str(paper["year"]),
            "pmid": str(node),
            "pmcid": f"PMC{node}",
            "doi": paper["doi"],
            "abstractText": paper["abstract"] and paper["abstract"].replace("apt", "&lt;i&gt;apt&lt;/i&gt;", 1),
            "authorList": {"author": [{"lastName": family, "firstName": given} for family, given in paper["authors"]]},
            "journalInfo": {"volume": paper["volume"], "issue": paper["issue"], "journal": {"title": paper["venue"]}},
            "pageInfo": "{}-{}".format(*paper["pages"]),
            "pubTypeList": {"pubType": ["Journal Article"] + ["Retracted Publication"] * paper["is_retracted"]},
            "citedByCount": len(self.graph.in_links[node]),
        }

    def search(self, call):
        text, _, dates = call.query["query"].partition(" AND FIRST_PDATE:")
        if re.search("EXT_ID:|DOI:|PMCID:", text):
            nodes = self.find_nodes(text.split(" OR "))
        else:
            nodes = self.graph.search(text.removeprefix("TITLE:"), read_year(r"\[", dates), read_year("TO ", dates))
        start = int(call.query.get("cursorMark", "*").strip("*=") or 0)
        page, next_start = call.get_page(nodes, start, int(call.query["pageSize"]))
        paging = {"nextCursorMark": f"{next_start or len(nodes)}=="} if page else {}
        return 200, {"hitCount": len(nodes), **paging, "resultList": {"result": list(map(self.make_record, page))}}

    def respond(self, call):
        if call.path == "/search":
            return self.search(call)
        kind = call.path.rsplit("/", 1)[1].removesuffix("s")
        nodes = (self.graph.out_links if kind == "reference" else self.graph.in_links)[self.find_node(call.path)]
        page, _ = call.get_page(nodes, (int(call.query["page"]) - 1) * 100, 100)
        return 200, {
            "hitCount": len(nodes),
            **({kind + "List": {kind: list(map(self.make_summary, page))}} if page else {}),
        }


class PubMed(MockService):
    """E-utilities, with iCite under /api. A search reaches only its first 9,999 results."""

    name, base_path = "pubmed", "/entrez/eutils"

    def get_id(self, node):
        return str(node)

    def get_raw_id(self, node):
        return f"https://doi.org/10.5555/PAPER.{node}"

    def is_list(self, call):
        return call.path == "/api/pubs"

    def make_rate_limit_response(self):
        return 429, {"error": "API rate limit exceeded", "api-key": "192.0.2.1", "count": "4", "limit": "3"}

    def make_article(self, node):
        paper = self.graph.get_paper(node)
        authors = "".join(
            f"<Author><LastName>{escape(family)}</LastName><ForeName>{escape(given)}</ForeName></Author>"
            for family, given in paper["authors"]
        )
        types = ["Journal Article"] + ["Retracted Publication"] * paper["is_retracted"]
        doi = f'<ArticleId IdType="doi">{escape(paper["doi"])}</ArticleId>' if paper["doi"] else ""
        return (
            f"<PubmedArticle><MedlineCitation><PMID>{node}</PMID><Article><Journal><JournalIssue>"
            f"<Volume>{paper['volume']}</Volume><Issue>{paper['issue']}</Issue>"
            f"<PubDate><Year>{paper['year']}</Year></PubDate></JournalIssue><Title>{escape(paper['venue'])}</Title>"
            f"</Journal><ArticleTitle>{escape(paper['title'])}</ArticleTitle>"
            f"<Pagination><MedlinePgn>{paper['pages'][0]}-{paper['pages'][1]}</MedlinePgn></Pagination>"
            f"<Abstract><AbstractText>{escape(paper['abstract'] or '')}</AbstractText></Abstract>"
            f"<AuthorList>{authors}</AuthorList><PublicationTypeList>"
            f"{''.join(f'<PublicationType>{name}</PublicationType>' for name in types)}</PublicationTypeList>"
            f"</Article></MedlineCitation><PubmedData><ArticleIdList>{doi}"
            f'<ArticleId IdType="pmc">PMC{node}</ArticleId></ArticleIdList></PubmedData></PubmedArticle>'
        )

    def search(self, call):
        text, start = call.query["term"], int(call.query.get("retstart", 0))
        if start > 9998:
            return 200, {"esearchresult": {"ERROR": "Search Backend failed: 'retstart' cannot be larger than 9998."}}
        if re.search(r"\[(aid|pmcid)\]", text):
            nodes = self.find_nodes(text.split(" OR "))
        else:
            years = (read_year("^", call.query.get(name, "")) for name in ("mindate", "maxdate"))
            nodes = self.graph.search(re.sub(r"\[\w+\]", "", text), *years)
        page, _ = call.get_page(nodes[:9999], start, int(call.query["retmax"]))
        return 200, {"esearchresult": {"count": str(len(nodes)), "idlist": list(map(str, page))}}

    def respond(self, call):
        if call.path == "/esearch.fcgi":
            return self.search(call)
        ids = call.query["pmids" if self.is_list(call) else "id"].split(",")
        if len(ids) > 200:
            return 414, "Request-URI Too Long"
        nodes = self.find_nodes(ids)
        if self.is_list(call):
            key = call.query["fl"].removeprefix("pmid,")
            links = {"references": self.graph.out_links, "cited_by": self.graph.in_links}[key]
            return 200, {"data": [{"pmid": node, key: links[node]} for node in nodes]}
        body = f'<?xml version="1.0" ?>\n<PubmedArticleSet>{"".join(map(self.make_article, nodes))}</PubmedArticleSet>'
        return 200, body, {"Content-Type": "text/xml; charset=UTF-8"}


class Crossref(MockService):
    """With OpenCitations under /index/v2, which accepts only the token `valid_token`, or none."""

    name, valid_token = "crossref", "valid-token"

    def get_id(self, node):
        return self.graph.get_paper(node)["doi"]

    def get_raw_id(self, node):
        return f"DOI: 10.5555/PAPER.{node}"

    def is_list(self, call):
        return call.path.startswith("/index/v2/")

    def make_work(self, node):
        paper = self.graph.get_paper(node)
        dois = filter(None, map(self.get_id, self.graph.out_links[node]))
        references = [{"DOI": doi.upper()} for doi in dois] + [{"unstructured": "A letter"}]
        return {key: paper[key] for key in ("volume", "issue")} | {
            "DOI": paper["doi"],
            "type": "journal-article",
            "title": [paper["title"]],
            "abstract": paper["abstract"] and f"<jats:p>{paper['abstract']}</jats:p>",
            "author": [{"family": family, "given": given} for family, given in paper["authors"]],
            "container-title": [paper["venue"]],
            "page": "{}-{}".format(*paper["pages"]),
            "issued": {"date-parts": [[paper["year"]]]},
            "updated-by": [{"type": "correction"}] + [{"type": "retraction"}] * paper["is_retracted"],
            "reference": references,
            "references-count": len(references),
        }

    def make_citation(self, citer):
        """The DOI of a preprint comes first."""
        dois = f"doi:10.1101/2020.01.01.{citer} doi:{self.get_id(citer)} " if self.get_id(citer) else ""
        return {"citing": f"omid:br/06{citer} {dois}pmid:{citer}"}

    def respond(self, call):
        node, conditions = self.find_node(call.path.removeprefix("/index/v2")), call.query.get("filter", "")
        if self.is_list(call):
            if call.headers.get("Authorization", self.valid_token) != self.valid_token:
                return 403, "Invalid token."
            return 200, [*map(self.make_citation, self.graph.in_links[node]), {"citing": "omid:br/061"}]
        if call.path != "/works":
            return (200, {"message": self.make_work(node)}) if node else (404, "Resource not found.")
        if text := call.query.get("query.bibliographic"):
            years = (read_year(end + "-pub-date:", conditions) for end in ("from", "until"))
            nodes = self.graph.search(text.lower(), *years)
        else:
            nodes = self.find_nodes(conditions.split(","))
        page, _ = call.get_page(nodes, int(call.query.get("offset", 0)), int(call.query["rows"]))
        return 200, {"message": {"total-results": len(nodes), "items": list(map(self.make_work, page))}}


class GitHub(MockService):
    name = "github"

    def get_id(self, node):
        return f"user{node}"

    def get_raw_id(self, node):
        return f"https://github.com/User{node}"

    def is_list(self, call):
        return call.path.endswith(("/following", "/followers"))

    def make_rate_limit_response(self):
        headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 1}
        return 403, {"message": "API rate limit exceeded"}, headers

    def make_summary(self, node):
        return {"login": f"User{node}", "id": node, "type": "User"}

    def list_users(self, call, nodes, url):
        size = int(call.query["per_page"])
        page, next_start = call.get_page(nodes, (int(call.query.get("page", 1)) - 1) * size, size)
        link = next_start and f'<{call.origin}{url}per_page={size}&page={next_start // size + 1}>; rel="next"'
        return list(map(self.make_summary, page)), {"Link": link} if link else {}

    def respond(self, call):
        node, kind = self.find_node(call.path), call.path.rsplit("/", 1)[1]
        if call.path == "/search/users":
            nodes = self.graph.search(call.query["q"])
            items, headers = self.list_users(call, nodes, f"/search/users?q={call.query['q']}&")
            return 200, {"total_count": len(nodes), "items": items}, headers
        if not node:
            return 404, {"message": "Not Found"}
        if kind == "repos":
            return 200, [{"name": "holt", "description": "Posted about beavers", "topics": []}]
        if self.is_list(call):
            nodes = (self.graph.out_links if kind == "following" else self.graph.in_links)[node]
            return 200, *self.list_users(call, nodes, f"/user/{node}/{kind}?")
        return 200, self.make_summary(node) | {
            "bio": self.graph.texts[node],
            "blog": f"site{node}.example",
            "name": None,
            "following": len(self.graph.out_links[node]),
            "followers": len(self.graph.in_links[node]),
            "public_repos": 1,
        }


class Bluesky(MockService):
    """A list of more than 100 accounts has an empty second page."""

    name, base_path, private_node = "bluesky", "/xrpc", None

    def get_id(self, node):
        return f"did:plc:a{node}"

    def get_raw_id(self, node):
        return f"@User{node}.example.com"

    def is_list(self, call):
        return ".graph." in call.path

    def make_profile(self, node):
        return {
            "did": self.get_id(node),
            # The service gives this one handle to all accounts whose own handle is broken.
            "handle": "handle.invalid" if node > 100 else f"user{node}.example.com",
            "description": f"{self.graph.texts[node]}, at https://site{node}.example.",
            "labels": [{"val": "!no-unauthenticated"}] if node == self.private_node else [],
        }

    def respond(self, call):
        method, node = call.path.rsplit(".", 1)[1], self.find_node(call.query.get("actor", ""))
        cursor = int(call.query.get("cursor", 0))
        if any(actor.startswith("-") for actor in call.query_lists.get("actors", call.query_lists.get("actor", []))):
            return 400, {"error": "InvalidRequest", "message": f"Invalid {call.path[1:]} params: Invalid AT identifier"}
        if method == "getProfiles":
            assert len(call.query_lists["actors"]) <= 25
            return 200, {"profiles": list(map(self.make_profile, self.find_nodes(call.query_lists["actors"])))}
        if method == "searchActors":
            page, next_start = call.get_page(self.graph.search(call.query["q"]), cursor, int(call.query["limit"]))
            return 200, {"actors": list(map(self.make_profile, page)), "cursor": next_start and str(next_start)}
        if not node:
            return 400, {"error": "InvalidRequest", "message": "Profile not found"}
        if method == "getProfile":
            return 200, self.make_profile(node)
        if method == "getAuthorFeed":
            posts = [(self.get_id(node), "Posted about beavers"), ("did:plc:other", "A repost")]
            return 200, {"feed": [{"post": {"author": {"did": did}, "record": {"text": text}}} for did, text in posts]}
        nodes = (self.graph.out_links if method == "getFollows" else self.graph.in_links)[node]
        pages, next_index = call.get_page([nodes[:100], [], nodes[100:]] if nodes[100:] else [nodes], cursor, 1)
        profiles = [self.make_profile(neighbor) for page in pages for neighbor in page]
        return 200, {method[3:].lower(): profiles, **({"cursor": str(next_index)} if next_index else {})}


class Mastodon(MockService):
    """`moves` maps accounts to their successors. `remote_node` is on another instance, and never set `discoverable`."""

    name, base_path = "mastodon", "/api/v1"
    private_node = withheld_node = remote_node = None
    moves = frozenset()

    def get_id(self, node):
        return str(10**19 + node)

    def get_raw_id(self, node):
        return f"https://social.example/@User{node}"

    def is_list(self, call):
        return call.path.endswith(("/following", "/followers"))

    def find_node(self, text):
        return super().find_node(re.sub(r"10{15}", "", text))

    def make_rate_limit_response(self):
        reset = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=0.5)
        headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset.strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
        return 429, {"error": "Too many requests"}, headers

    def make_account(self, node):
        link = f'<a href="https://site{node}.example"><span>https://</span><span>site{node}.example</span></a>'
        is_remote = node == self.remote_node
        return {
            "id": self.get_id(node),
            "acct": f"user{node}" + "@remote.example" * is_remote,
            "url": f"https://social.example/@user{node}",
            "note": f"<p>{self.graph.texts[node]}</p>",
            "fields": [{"name": "Web", "value": link}],
            "statuses_count": 1,
            "discoverable": False if is_remote else None,
            "noindex": node == self.private_node,
            "hide_collections": node == self.withheld_node,
            "following_count": len(self.graph.out_links[node]),
            "followers_count": len(self.graph.in_links[node]),
            **({"moved": self.make_account(self.moves[node])} if node in self.moves else {}),
        }

    def respond(self, call):
        node, kind = self.find_node(call.query.get("acct", call.path)), call.path.rsplit("/", 1)[1]
        if call.path == "/accounts":
            return 200, list(map(self.make_account, self.find_nodes(call.query_lists["id[]"])))
        if kind == "search":
            nodes = self.graph.search(call.query["q"])
            page, _ = call.get_page(nodes, int(call.query.get("offset", 0)), int(call.query["limit"]))
            return 200, list(map(self.make_account, page))
        if not node:
            return 404, {"error": "Record not found"}
        if kind == "statuses":
            return 200, [{"content": "<p>Posted about beavers</p>", "visibility": "public"}]
        if not self.is_list(call):
            return 200, self.make_account(node)
        nodes = (self.graph.out_links if kind == "following" else self.graph.in_links)[node]
        page, next_start = call.get_page(nodes, int(call.query.get("max_id", 0)), 80)
        url = call.origin + self.base_path + call.path
        links = [f'<{url}?limit=80&max_id={next_start}>; rel="next"'] * bool(next_start)
        links.append(f'<{url}?since_id=9>; rel="prev"')
        return 200, list(map(self.make_account, page)), {"Link": ", ".join(links)}


PAPER_SERVICES = [OpenAlex, SemanticScholar, EuropePmc, PubMed, Crossref]
ACCOUNT_SERVICES = [GitHub, Bluesky, Mastodon]
