"""A mirror of the model hub that serves one folder, and an OpenAI-compatible embedding service."""

import hashlib
import zlib

from tests.servers.loopback import LoopbackServer


class HubServer(LoopbackServer):
    def __init__(self, name, folder):
        super().__init__()
        self.name, self.folder, self.requests = name, folder, []

    def handle(self, http, _body):
        self.requests.append(http.path)
        repository, _, file = http.path.lstrip("/").partition("/resolve/")
        path = self.folder / file.partition("/")[2]
        commit = {"X-Repo-Commit": "a" * 40}
        if repository != self.name:
            http.send(401, b"", {"X-Error-Code": "RepoNotFound"})
        elif not path.is_file():
            http.send(404, b"", commit | {"X-Error-Code": "EntryNotFound"})
        else:
            content = path.read_bytes()
            headers = commit | {"ETag": hashlib.sha256(content).hexdigest(), "Content-Length": len(content)}
            http.send(200, b"" if http.command == "HEAD" else content, headers)


class EmbeddingServer(LoopbackServer):
    """Embeds a text as a bag of its words."""

    key = "sk-embed-0123456789"

    def __init__(self):
        super().__init__()
        self.texts, self.width = [], 64
        self.env = {
            "EMBEDDING_BASE_URL": f"{self.origin}/v1",
            "EMBEDDING_MODEL": "bag",
            "EMBEDDING_API_KEY": self.key,
        }

    def handle(self, http, body):
        if (given := http.headers.get("Authorization")) != f"Bearer {self.key}":
            return http.send(401, {"error": {"message": f"Incorrect API key: {given}"}})
        if http.path != "/v1/embeddings" or not 0 < len(body["input"]) <= 10 or not all(body["input"]):
            self.problems.append(f"refused: {http.path} {body}")
            return http.send(400, {"error": {"message": "bad request"}})
        self.texts += body["input"]
        data = []
        for index, text in enumerate(body["input"]):
            vector = [0.0] * self.width
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % self.width] += 1
            data.append({"object": "embedding", "index": index, "embedding": vector})
        return http.send(200, {"object": "list", "model": body["model"], "data": data[::-1]})
