import shutil

import pytest

from assistant import FootnoteError, SettingsError
from assistant.config.settings import load_settings
from assistant.config.sources import save_settings
from assistant.storage.backup import write_backup
from assistant.storage.restore import restore_backup
from tests.documents import pdf
from tests.folders import ask, write
from tests.servers.chat import call, fail, say
from tests.servers.hub import EmbeddingServer

DIARY = {"Diary/Monday.md": "The tea budget hides QUOKKA."}
SEARCH = call("search_notes", {"query": "tea budget"})


@pytest.fixture(autouse=True)
def diary(folder):
    write(folder, DIARY)


def private(workspace):
    return {path: reason.kind for path, reason in workspace.private_notes().items()}


def test_a_setting_holds_from_any_directory_until_it_is_taken_back(footnote, tmp_path, monkeypatch):
    write(tmp_path, {".env": "PRIVATE_FOLDERS=diary\n", "elsewhere/x": ""})
    footnote("history")
    assert "in ./.env" in footnote("private", "remove", "Diary").stderr

    monkeypatch.chdir(tmp_path / "elsewhere")
    listed = footnote("private", "--json").json
    assert listed["list"] == ["Diary"] and "private list" in listed["notes"][0]["why"]
    assert "QUOKKA" in footnote("search", "budget").stdout
    assert "QUOKKA" not in footnote("search", "budget", "--remote").stdout
    assert "never sees" in footnote("explain", "budget", "Monday", "--remote").stdout

    assert footnote("private", "remove", "diary/").returncode == 0
    assert "QUOKKA" in footnote("search", "budget", "--remote").stdout
    assert footnote("private", "add", "Tea.md", "--json").json == {"list": ["Tea.md"]}
    for refused in (("add", "Dairy"), ("add", "../x"), ("remove", "garden")):
        assert footnote("private", *refused).returncode == 2


@pytest.mark.parametrize(
    "lines",
    [
        "PRIVATE_FOLDER=diary\nPRIVATE_FOLDER=health",
        "PRIVATE_FOLDERS=Diary\nPRIVATE_FOLDERS=health\nPRIVATE_FOLDERS=",
        "private_dirs=Diary\nPRIVATE_FOLDRES=health\nPRIVATE_KEY=of another program",
    ],
)
def test_a_near_miss_of_the_setting_is_honoured(tmp_path, open_workspace, lines):
    write(tmp_path, {".env": lines})
    assert set(private(open_workspace())) == {*DIARY, "health/膝盖.md"}


def test_every_source_adds_and_none_takes_away(tmp_path, open_workspace, monkeypatch):
    save_settings({"PRIVATE_FOLDERS": "Diary, health"})
    write(tmp_path, {".env": "PRIVATE_FOLDERS=Tea.md"})
    monkeypatch.setenv("PRIVATE_FOLDERS", "")
    workspace = open_workspace()
    assert len(private(workspace)) == 3

    workspace.private.remove("health")
    assert set(private(open_workspace())) == {*DIARY, "Tea.md"}


def test_each_notes_folder_has_its_own_list(chat, tmp_path, open_workspace):
    save_settings({"PRIVATE_FOLDERS": "Diary"})
    first, other = open_workspace(), open_workspace(write(tmp_path / "other", {"health/a.md": "Open."}))
    first.private.add("health")
    chat.script(say("Hello."))

    assert ask(other, "Anything?")[1].status == "answered"
    assert (len(private(first)), private(other)) == (2, {})


def test_the_list_holds_for_a_folder_above_below_or_copied(folder, tmp_path, open_workspace):
    open_workspace().private.add("Diary")
    assert set(private(open_workspace(folder / "Diary"))) == {"Monday.md"}
    copy = shutil.copytree(folder, tmp_path / "copies" / "copy")
    assert set(private(open_workspace(copy))) == set(DIARY)
    write(folder, {"garden/Plans/a.md": "Mine."})
    inner = open_workspace(folder / "garden")
    inner.private.add("Plans")
    assert "garden/Plans/a.md" in private(open_workspace())

    inner.private.remove("Plans")
    assert private(inner) == {} and set(private(open_workspace())) == set(DIARY)


def test_the_list_follows_a_vault_into_a_folder_that_was_opened_before(folder, tmp_path, open_workspace):
    open_workspace().private.add("Diary")
    documents = open_workspace(write(tmp_path / "Documents", {"a.md": "Open."}))
    assert private(documents) == {}
    folder.rename(tmp_path / "Documents/Vault")
    assert set(private(documents)) == {"Vault/Diary/Monday.md"}

    documents.private.remove("Vault/Diary")
    assert private(open_workspace(tmp_path / "Documents")) == {}


def test_a_private_folder_that_is_archived_and_made_anew_stays_private(folder, open_workspace):
    (workspace := open_workspace()).private.add("Diary")
    (folder / "Diary").rename(folder / "Diary 2030")
    write(folder, {"Diary/New.md": "Mine."})
    assert set(private(workspace)) == {"Diary 2030/Monday.md", "Diary/New.md"}


def test_a_renamed_private_folder_stops_all_sending(chat, folder, open_workspace):
    (workspace := open_workspace()).private.add("Diary")
    (folder / "Diary").rename(folder / "Journal")
    assert "no longer has it" in ask(workspace, "Budget?")[1].error and chat.requests == []

    workspace.private.rewrite(["Diary"], ["journal"])
    assert workspace.private.entries() == ("Journal",)


def test_a_form_saves_only_what_was_changed_in_it(folder, open_workspace):
    write(folder, {"Tax, 2030/a.md": "Sums."})
    listed = open_workspace().private
    listed.add("Diary")
    listed.add("Tax, 2030")
    listed.rewrite([], [])
    listed.rewrite(["Tax, 2030"], ["Tax, 2030", "health"])
    assert listed.entries() == ("Diary", "Tax, 2030", "health")
    with pytest.raises(SettingsError, match="helth"):
        listed.rewrite(["health"], ["helth"])
    assert "health" in listed.entries()


def test_a_restore_adds_to_the_list_and_a_damaged_list_stops_everything(folder, tmp_path, open_workspace):
    (workspace := open_workspace()).private.add("Diary")
    backup = write_backup(workspace.settings, tmp_path)
    workspace.private.rewrite(["Diary"], ["health"])
    restore_backup(load_settings(folder), backup, replace=True)
    assert workspace.private.entries() == ("Diary", "health")

    (workspace.settings.data_dir / "private.json").write_text("[")
    with pytest.raises(FootnoteError, match=r"private\.json"):
        open_workspace()


@pytest.mark.parametrize("how", ["list", "config file"])
def test_a_folder_saved_during_a_turn_holds_from_the_next_request(chat, open_workspace, how):
    def respond(body):
        if len(chat.requests) == 2 and how == "list":
            open_workspace().private.add("Diary")
        elif len(chat.requests) == 2:
            save_settings({"PRIVATE_FOLDERS": "Diary"})
        return SEARCH if len(chat.requests) < 3 else say("Nothing.")

    chat.respond_with(respond)
    ask(open_workspace(), "What is the tea budget?")
    assert ["QUOKKA" in str(request) for request in chat.requests] == [False, True, False]


def test_a_request_is_not_tried_again_once_its_note_is_private(chat, open_workspace):
    chat.script(SEARCH).respond_with(lambda _: open_workspace().private.add("Diary") and fail(503))
    _, turn = ask(open_workspace(), "What is the tea budget?")
    assert "became private" in turn.error and len(chat.requests) == 2


def test_a_file_that_only_private_notes_embed_is_private(folder, open_workspace, tmp_path):
    files = {
        f"files/{name}.pdf": pdf([f"The {name} text."])
        for name in ("scan", "bill", "lease", "shared", "loose")
    }
    embeds = '![[scan.pdf]] ![](files/bill.pdf) ![[shared.pdf]] <embed src="files/lease.pdf">'
    write(
        folder,
        files
        | {"Secret.md": f"#private {embeds}", "Secret 2.md": embeds, "Open.md": "![[shared.pdf#page=1]]"},
    )
    attached = dict.fromkeys(("files/scan.pdf", "files/bill.pdf", "files/lease.pdf"), "attached")
    assert private(open_workspace()) == {"Secret.md": "marked", "Secret 2.md": "copy"} | attached

    (folder / "Secret.md").unlink()
    (folder / "Secret 2.md").unlink()
    write(folder, {"Open.md": "[[bill.pdf]] [[lease.pdf]]"})
    assert private(open_workspace()) == {"files/scan.pdf": "left"}

    backup = write_backup(load_settings(folder), tmp_path)
    elsewhere = {"FOOTNOTE_DATA_DIR": str(tmp_path / "another machine")}
    restore_backup(load_settings(folder, elsewhere), backup)
    assert private(open_workspace(**elsewhere)) == {"files/scan.pdf": "left"}


def test_a_likely_copy_is_hidden_like_its_original(folder, open_workspace):
    endings = (
        " 2",
        " (1)",
        " copy",
        " 2 2",
        " (conflict 2031-01-02)",
        " - 副本",
        "-Anns-MacBook-Pro",
        "-OFFICE-PC",
        " (conflicted copy 2031)",
    )
    copies = [
        name.format(ending) for ending in endings for name in ("Secret{}.md", "Diary{}/a.md", "Hush{}.md")
    ]
    rest = {"Secret.md": "#private", ".footnoteignore": "Hush.md", "Diary 2031/a.md": "x", "Tea 2.md": "x"}
    write(folder, dict.fromkeys(copies, "From before the mark.") | rest)
    workspace = open_workspace(PRIVATE_FOLDERS="Diary")
    hidden, shown = private(workspace), workspace.index.paths()

    assert (shown - hidden.keys()) & {*copies, *rest} == {"Diary 2031/a.md", "Tea 2.md"}
    assert hidden["Secret 2.md"] == "copy"
    assert "Hush.md" in {p.path: p.reason for p in workspace.index.problems().skipped}["Hush 2.md"]


def test_an_embedding_service_gets_no_note_that_the_index_has_yet_to_see_marked(folder, open_workspace):
    write(folder, {"Router.md": "password: hunter2024", "Scan.md": "A WOMBAT result."})
    with EmbeddingServer() as service:
        workspace = open_workspace(**service.env)
        workspace.index.refresh()
        open_workspace().private.add("Diary")
        write(folder, {"Scan.md": "A WOMBAT result. #private"})
        workspace.index._models.embed_all()

    sent = str(service.texts)
    assert "sencha" in sent and not any(word in sent for word in ("QUOKKA", "WOMBAT", "hunter2024"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "[![x](../files/my%20scan.pdf)](https://example.org)"),
        ("a.md", "![x](C:\\Users\\anna\\files\\My Scan.PDF =300x)"),
        ("a.md", "---\ncover: files/my scan.pdf\n---\nWords"),
        ("a.md", "```ad-note\n![[my scan.pdf]]\n```"),
        ("a.md", "见my scan.pdf"),
        ("a.org", "[[attachment:my scan.pdf]]"),
        ("a.html", '<p>Words <img src="../files/my scan.pdf">'),
        ("a.canvas", '{"nodes": [{"id": "1", "type": "group", "background": "files/my scan.pdf"}]}'),
    ],
)
def test_a_file_is_private_however_a_private_note_names_it(folder, open_workspace, name, text):
    write(
        folder, {f"Diary/{name}": text, "files/my scan.pdf": pdf(["Biopsy"]), "files/can.pdf": pdf(["Beans"])}
    )
    assert private(open_workspace(PRIVATE_FOLDERS="Diary")) == {
        **dict.fromkeys([f"Diary/{name}", *DIARY], "listed"),
        "files/my scan.pdf": "attached",
    }
