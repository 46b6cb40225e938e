from tests.folders import eventually
from tests.servers.notion import TOKEN


def test_a_killed_sync_is_finished_by_the_next(server, terminal, footnote, folder):
    pages = [server.add(f"Page {n}") for n in range(4)]
    server.fault = lambda _, path: (429, 600) if pages[2] in path else None
    child = terminal("notion", "sync")
    eventually(lambda: pages[2] in server.reads())
    child.close(force=True)

    server.fault = lambda _, path: 403 if pages[3] in path else None
    done = footnote("notion", "sync", "--json")
    assert (done.returncode, done.json["status"], done.json["unchanged"]) == (1, "incomplete", 2)
    assert done.json["created"] == ["Notion/Page 2.md"] and "Page 3" in done.stderr
    assert TOKEN not in done.stdout + done.stderr


def test_without_a_token_there_is_one_message(footnote):
    done = footnote("notion", "sync")
    assert done.returncode == 2 and "NOTION_TOKEN" in done.stderr and done.stderr.count("\n") == 1
