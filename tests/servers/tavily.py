"""Tavily's /search and /extract."""

from tests.servers.loopback import LoopbackServer


class TavilyServer(LoopbackServer):
    key = "tvly-test-key"

    def __init__(self):
        super().__init__()
        self.url = self.origin
        self.requests = []
        self.answer = "A short answer from the web."
        self.results = [
            {"title": f"Result {n}", "url": f"https://example.org/{n}", "content": f"Text of result {n}."}
            for n in range(1, 6)
        ]
        self.pages = {}
        self._failure = None

    @property
    def env(self):
        return {"TAVILY_API_KEY": self.key, "TAVILY_BASE_URL": self.url}

    def fail_with(self, status, times=None):
        """Fail every request from now on, or the next `times`. A status of `None` ends the failures."""
        self._failure, self._failures_left = status, float("inf") if times is None else times

    def handle(self, http, body):
        self.requests.append(body)
        if "Authorization" not in http.headers:
            self.problems.append("a request was sent to Tavily without a key")
        if http.headers.get("Authorization") != f"Bearer {self.key}":
            http.send(401, _error("Unauthorized: missing or invalid API key."))
        elif self._failure and self._failures_left:
            self._failures_left -= 1
            http.send(self._failure, _error(f"Failed with status {self._failure}."))
        elif refusal := _refusal(http.path, body):
            self.problems.append(f"Tavily refused a request: {refusal}")
            http.send(400, _error(refusal))
        else:
            reply = self._search(body) if http.path == "/search" else self._extract(body)
            http.send(200, reply | {"response_time": 0.1, "request_id": str(len(self.requests))})

    def _search(self, body):
        results = [{"score": 0.9, "raw_content": None} | result for result in self.results]
        return {
            "query": body["query"],
            "answer": self.answer if body.get("include_answer") else None,
            "images": [],
            "results": results[: body.get("max_results", 10)],
        }

    def _extract(self, body):
        urls = _urls(body)
        return {
            "results": [{"url": url, "raw_content": self.pages[url]} for url in urls if url in self.pages],
            "failed_results": [
                {"url": url, "error": "Failed to fetch url"} for url in urls if url not in self.pages
            ],
        }


def _urls(body):
    return [body["urls"]] if isinstance(body["urls"], str) else body["urls"]


def _refusal(path, body):
    if path == "/extract":
        return None if 1 <= len(_urls(body)) <= 20 else "Give between 1 and 20 URLs."
    if path != "/search":
        return f"No such path: {path}"
    if not 1 <= len(body["query"].strip()) <= 400:
        return "The query must have between 1 and 400 characters."
    if not 0 <= body.get("max_results", 10) <= 20:
        return "max_results must be between 0 and 20."
    if body.get("search_depth", "basic") not in ("basic", "advanced", "fast", "ultra-fast"):
        return "Invalid search depth."
    return None


def _error(message):
    return {"detail": {"error": message}}
