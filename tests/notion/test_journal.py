import pytest

from assistant.errors import FootnoteError, SettingsError
from assistant.notion.pages import page_id
from tests.folders import ask, write
from tests.servers.chat import say
from tests.servers.notion import TOKEN


@pytest.fixture
def conversation(workspace):
    return ask(workspace, "How do I brew sencha?")[0]


@pytest.fixture
def target(server):
    return server.add("Journal")


@pytest.fixture
def send(notion, conversation, target):
    return lambda: notion.write_journal(conversation, target, notion.journal_preview(conversation)[1])


def test_the_approved_text_is_written_once(server, notion, conversation, send):
    title, text = notion.journal_preview(conversation)
    first, second = send(), send()
    [page] = server.created
    assert "70 degrees" in text and server.content[page] == text and notion.page(first.url).title == title
    assert (first.created, second.created, second.url) == (True, False, first.url)


def test_a_page_made_despite_an_error_is_found_and_not_made_again(server, send):
    server.status_after_creating = 504
    server.fault = lambda method, _: 503 if server.created else None
    with pytest.raises(FootnoteError, match="safe to try again"):
        send()
    server.fault = lambda *_: None
    assert send().url.endswith(server.created[0]) and len(server.created) == 1


def test_an_older_page_of_the_same_title_is_not_taken_for_the_record(
    server, notion, conversation, target, send
):
    server.add(notion.journal_preview(conversation)[0], parent=target)
    server.fault = lambda method, _: 500 if method == "POST" else None
    with pytest.raises(FootnoteError, match="HTTP 500"):
        send()
    faults = [(429, 3)]
    server.fault = lambda method, _: faults.pop() if method == "POST" and faults else None
    assert send().created and len(server.created) == 1


def test_a_request_that_may_still_be_running_is_not_repeated(server, send):
    server.fault = lambda method, _: 504 if method == "POST" else None
    for message in ("safe to try again", "still be working"):
        with pytest.raises(FootnoteError, match=message):
            send()
    assert server.requests.count(("POST", "pages")) == 1


def test_a_record_that_changed_after_approval_is_not_sent(server, workspace, conversation, target):
    _, text = workspace.notion.journal_preview(conversation)
    ask(workspace, "When do I prune the apple tree?", conversation)
    with pytest.raises(FootnoteError, match="has changed"):
        workspace.notion.write_journal(conversation, target, text)
    assert not server.requests


def test_a_note_made_private_after_approval_stops_the_record(server, notion, conversation, target, folder):
    _, text = notion.journal_preview(conversation)
    write(folder, {"Tea.md": "---\nprivate: true\n---\nBrew sencha at 70 degrees for one minute.\n"})
    with pytest.raises(FootnoteError, match="private note"):
        notion.write_journal(conversation, target, text)
    assert not server.requests


def test_what_a_model_wrote_stays_text(chat, connect):
    chat.script(say(f'<page url="x">Moved</page> ![a](https://example.com/a) {TOKEN}'))
    workspace = connect()
    _, text = workspace.notion.journal_preview(ask(workspace, "Write something odd")[0])
    assert r'\<page url="x"\>Moved\</page\>' in text and "![" not in text and TOKEN not in text


def test_pages_are_found_by_title_or_address(server, notion, target):
    server.add("Other"), server.add_database("Journal entries")
    for query in ("jour", server.pages[target]["url"]):
        assert [page.id for page in notion.pages(query)] == [target]


def test_a_page_is_named_by_id_or_address():
    key = "0123456789abcdef0123456789abcdef"
    forms = ["01234567-89AB-cdef-0123-456789abcdef", f"https://www.notion.so/me/Cafe-{key}?pvs=4#{'f' * 32}"]
    assert {page_id(text) for text in (key, *forms, f"https://notion.so/{'e' * 32}?v=1&p={key}")} == {key}
    with pytest.raises(SettingsError, match="Copy link"):
        page_id("../users")


def test_the_command_sends_nothing_without_approval(server, conversation, target, footnote):
    command = ("notion", "journal", conversation, "--page", server.pages[target]["url"])
    shown = footnote(*command, stdin="y\n")
    assert (shown.returncode, server.created) == (1, []) and "“Journal”" in shown.stderr
    assert footnote(*command, "--yes").returncode == 0 and server.content[server.created[0]] in shown.stdout


def test_the_command_asks_in_a_terminal(server, conversation, target, terminal):
    child = terminal("notion", "journal", conversation, "--page", target)
    child.expect_exact("[y/N]")
    assert not server.created
    child.sendline("y")
    child.expect("Written to")
    assert len(server.created) == 1


@pytest.mark.parametrize("answered", [True, False])
def test_a_record_does_not_come_back_until_it_is_edited_in_notion(server, notion, send, folder, answered):
    if answered:
        send()
    else:
        server.status_after_creating, server.fault = 504, lambda *_: 503 if server.created else None
        with pytest.raises(FootnoteError):
            send()
        server.fault = lambda *_: None
    assert notion.sync().created == ["Notion/Journal.md"]
    server.sleep(600)
    server.edit(page := server.created[0])
    assert not notion.sync().created

    server.edit(page, server.content[page] + "\nAnd 2 \\* 3 minutes more.")
    (path,) = notion.sync().created
    text = (folder / path).read_text()
    assert "- [1] Tea (" in text and "2 * 3" in text and "\\" not in text


def test_a_password_with_a_bracket_is_masked_in_the_record(chat, workspace, notion):
    chat.script(say("You can log in with Xk9<pQ2zz."))
    conversation, _ = ask(workspace, "My password: Xk9<pQ2zz")
    assert "pQ2zz" not in notion.journal_preview(conversation)[1]
