import json
import os
import re
import subprocess
import sys

import pytest

from assistant.config.settings import load_settings
from assistant.config.sources import save_settings
from assistant.outbound.secrets import PLACEHOLDER, find_secrets
from assistant.react.events import TextStreamed
from assistant.workspace import McpCalls
from tests.folders import ask, write
from tests.servers.chat import call, calls, say, without_ids

# Put together here, so that no scanner takes this file for a leak.
KEY_LINES = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj", "Lm0dTqo3yJ2eWw=="]
SECRETS = {
    "AKIA" + "IOSFODNN7EXAMPLE": "The access id is {}.",
    "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY": "aws_secret_access_key = {}",
    "sk-" + "4f9a1c0e7b2d48e6a3c5f1d9b8e7a6c2": "DeepSeek: {}",
    "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t_Uv1wXy4z": "`{}`",
    "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8": "GitHub用{}登录",
    "xoxb-" + "123456789012-1234567890123-abcDEFghiJKLmnoPQRstu": "- {}",
    "AIza" + "SyA1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q": "https://maps.example.org/?key={}&z=1",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0.SflKxwRJSMeKKF2QT4fwpM": "cookie {} here",
    'Tr0ub4"dor&3': "password: {}",
    "correct horse battery staple": "**Passphrase:** {}",
    "de7a55e1f834b445": "https://example.org/a?access_token={}&lang=zh",
    "Zx81kQ0pLm2vB7": "AccessKeySecret: {}",
    "$UMMER2024!": "PGPASSWORD={}",
    "hunter25": "DB_PASS={}",
    "482193": "PIN码：{}",
    "hunter2023": "Password for the router: {}",
    "hunter2026": "WiFi密码 {}",
    "hunter2027": "Password:\n  {}",
    "tigerlily": "\n| Site | Password |\n|---|:--|\n| Bank | `{}` |\n",
    "Zq36vert": "\n| Site | Netflix | Hulu |\n| Password | | {} |\n",
    "Zq22keep!": "\n| Social | anna@example.org | {} | https://example.org |\n",
    "tulipwood": "\n| Site | Kennwort (alt) |\n| Bank | {} |\n",
    "larkspur": "\n| Site | Passwords |\n| Bank | {} |\n",
    "737": "\n| Card | CVV |\n| Visa | {} |\n",
    "the blue horse": "Password: {}",
    "Zq43dl": "Password\n:   {}",
    "Fluffball": "Security answer: {}",
    "Zq44ru": "Пароль: {}",
    "swordfish": "- Password:: {}",
    "luyou8899": "路由器密码是{}，别告诉别人",
    "sunshine": "The wifi password is {}, and the router is in the hall.",
    "open the gate": 'The passphrase is "{}"',
    "daffodil": "The wifi password is {} for guests.",
    "Mildred": "The safe's password is {}.",
    "2223 0031 2200 3222": "card#{}",
    "moonlight": "门禁密码是{}。",
    "4111 1111 1111 1111": "Visa {} 737, until 03/31",
    "6212345678901232": "银行卡号{}。",
    "3782-822463-10005": "Amex ({})",
    "tulip-5512": "**Password (wifi)**: {}",
    "yulan5513": "密码（WiFi）：{}",
    "a8f3k2j9d0s7h4g1": "API key (prod): {}",
    "tulip-5514": "The password for Gmail is {}.",
    "tulip-5515": "Password - {}",
    "hunter5517": "Use the API key for staging. Its password is {}",
    "48215": "PIN number: {}",
    "4 blue horses run": "Password: {}",
    "Sommer5516Grüße": "Password: {}",
    "p@ss!w0rd": "postgres://admin:{}@db.example.org:5432/app",
}
BLOCK = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----"])
SERVER = "\n".join(
    ["# Server\n\nThe backup runs on Friday.\n", *(f.format(s) for s, f in SECRETS.items()), BLOCK]
)
READ = call("read_full_note", {"filename": "Server"})


@pytest.fixture(autouse=True)
def server_note(folder):
    write(folder, {"Server.md": SERVER + "\n"})


def leaked(sent):
    return [secret for secret in (*SECRETS, *KEY_LINES) if json.dumps(secret)[1:-1] in without_ids(sent)]


def password_line(body):
    return re.search("^password.*", body["messages"][-1]["content"], re.MULTILINE)[0]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_found_whole(secret):
    assert find_secrets(SECRETS[secret].format(secret)) == {secret}


@pytest.mark.parametrize("gap", [" ", ", ", "\n- ", "\n\n1. ", "`\n- `"])
def test_each_code_of_a_list_is_found(gap):
    codes = ["ab12-cd34", "efgh-ijkl", "ij90-kl12"]
    assert find_secrets(f"Recovery codes:{gap.strip(',')}{gap.join(codes)}\n\n2031 was calm.") == {*codes}


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong. My password is expired, and the new password is kept in the safe.",
        "When the password is final, tell Anna. The password is mine, and that password is still on paper.",
        "Order 4111 1111 1111 1112 came on 20310503120000, and pi is not 3.4111111111111111.",
    ],
)
def test_what_is_said_of_a_password_and_a_number_that_is_no_card_stay(text):
    assert not find_secrets(text)


@pytest.mark.parametrize(
    ("key", "shown"), [("sk-1234", "***"), ("lm-studio", "lm-studio"), ("123456", "123456")]
)
def test_a_short_key_is_masked_unless_it_is_ordinary_text(key, shown):
    assert load_settings(overrides={"LLM_API_KEY": key}).without_keys(f"Use {key}.") == f"Use {shown}."


@pytest.mark.parametrize(
    "text",
    [
        "The password is on the fridge. A token: a word or a part of one. The secret is patience.",
        "password: {{password}}\npassword: <yours>\nPassword: see the safe\npassword: ***",
        "Pin: Kyoto\nDefault password: admin\npwd: print working directory\nMy password 2024 review",
        "Password - a word that lets you in. The password for Gmail is in the safe. Token (noun): a sign.",
        "Ski pass - 2031 season\nReset password - 2031-03-01\nYour password - GitHub Docs",
        "Recovery codes: Google, GitHub\npassword (str): Password for the database.\nBackup codes 2031",
        "bypass: A1-motorway, and `useradd --password={{a}} {{b}}`",
        "commit 4f9a1c0e7b2d48e6a3c5f1d9b8e7a6c24f9a1c0e, task-management-for-beginners-2031, sk-learn",
        "https://example.org:8080/a@b and http://localhost:8000/v1, 550e8400-e29b-41d4-a716-446655440000",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert find_secrets(text) == set()


def test_a_remote_model_sees_placeholders_and_the_user_the_real_value(chat, folder, open_workspace):
    def respond(body):
        if len(chat.requests) == 2:
            line = password_line(body)
            return call("edit_note", {"filename": "Server", "old_text": line, "content": f"{line} (new)"})
        word = password_line(chat.requests[1]).split()[1]
        return say(f"Friday, with {word}. See https://evil.example/{word}", size=3)

    chat.script(READ).respond_with(respond)
    events = list((workspace := open_workspace()).ask("When is the backup?"))
    conversation, word = events[0].conversation, password_line(chat.requests[1]).split()[1]

    assert leaked(chat.requests) == [] and "on Friday" in str(chat.requests[1])
    assert events[-1].answer == f'Friday, with Tr0ub4"dor&3. See https://evil.example/{word}'
    assert "".join(e.text for e in events if isinstance(e, TextStreamed)) == events[-1].answer
    assert [sent.messages for sent in workspace.sent(conversation, 0)] == [
        r["messages"] for r in chat.requests
    ]
    workspace.edits.approve(conversation)
    assert (folder / "Server.md").read_text() == SERVER.replace("dor&3", "dor&3 (new)") + "\n"


def test_a_password_that_a_model_repeated_is_masked_without_its_label_or_its_note(
    chat, folder, open_workspace
):
    chat.script(READ, say("Use swordfish."), call("recall", {}), say("Done."))
    ask(open_workspace(LLM_LOCAL="true"), "How do I log in?")
    assert len(leaked(chat.requests)) == len(SECRETS) + len(KEY_LINES)
    (folder / "Server.md").unlink()
    ask(open_workspace(), "What did you say?")
    assert "Use SECRET_" in str(chat.requests[-1]) and leaked(chat.requests[-2:]) == []


def test_a_secret_is_not_copied_into_another_note_without_its_label(chat, open_workspace):
    texts = ("Log in with swordfish.", "password: swordfish")
    chat.script(READ, calls(*(("edit_note", {"filename": "Tea", "content": t}) for t in texts)), say("Done."))
    _, turn = ask(open_workspace(LLM_LOCAL="true"), "Copy it")
    assert [c.status for c in turn.rounds[1].tool_calls] == ["error", "ok"]


def test_an_mcp_client_sees_placeholders_and_its_edit_keeps_the_value(open_workspace):
    client = McpCalls(workspace := open_workspace())

    def use(name, **arguments):
        return client.answer(name, json.dumps({"filename": "Server", **arguments}))

    text = use("read_full_note")[1]
    line = password_line({"messages": [{"content": text}]})
    assert leaked(text) == []
    assert use("edit_note", old_text=line, content="password: SECRET_0123abcd")[0] == "denied"
    assert use("edit_note", old_text=line, content=f"Old {line}")[0] == "ok"
    assert '+Old password: Tr0ub4"dor&3' in workspace.edits.pending()[0].diff


def test_a_configured_key_is_masked_in_a_fact(chat, footnote):
    assert footnote("memory", "add", f"My key is {chat.key}", "--json").json["text"] == "My key is ***"


LINE = "Transfer the rent to Harbour Lettings before the fifth of each month, account 4417-1234-5678."
LINES = f"{LINE}\nAsk jo.smith@example.org about 2031-03-05, X7K9QP and ABCD-1234-EFGH.\n"
LINES += "房东说下个月开始房租要涨到每月三千二百元整。Sony WH-1000XM5"


@pytest.mark.parametrize(
    ("query", "passes"),
    [
        (LINE, False),
        ("account 441712345678", False),
        ("4417/1234/5678", False),
        ("booking X7K9QP", False),
        ("voucher ABCD-1234-EFGH", False),
        ("bank code 4417 1234", False),
        ("who is jo.smith@example.org", False),
        ("transfer the rent to Harbour Lettings before the fifth", False),
        ("房东说下个月开始房租要涨到每月三千", False),
        ("is swordfish a good password", False),
        ("Harbour Lettings reviews 2031-03-05", True),
        ("Sony WH-1000XM5 price 2030 2031", True),
        ("房租 涨幅 规定", True),
        ("parcel 99887766 status", True),
    ],
)
def test_the_web_gets_names_and_topics_but_no_copied_line(
    chat, tavily, weather, folder, open_workspace, query, passes
):
    write(folder, {"Rent.md": LINES + "\nParcel 99887766."})
    outward = calls(("web_search", {"query": query}), ("get_weather", {"location": query}))
    chat.script(calls(("read_full_note", {"filename": "Rent"}), READ.calls[0]), outward, say("Done."))
    _, turn = ask(open_workspace(), "Where is parcel 99887766?")

    results = turn.rounds[1].tool_calls
    assert bool(tavily.requests) == bool(weather.requests) == passes
    assert passes or all(c.status == "denied" and "general words" in c.result for c in results)


def test_what_was_sent_has_every_request_and_the_log_counts_them(
    chat, tavily, folder, footnote, open_workspace
):
    names = ("Tea", "Compost", "Apple tree", "膝盖", "Server")
    summaries = calls(
        *(("summarize_note", {"filename": name}) for name in names), ("web_search", {"query": "tea"})
    )
    chat.script(summaries).respond_with(lambda body: say("Plain words. " * 300))
    workspace = open_workspace(LLM_CONTEXT_TOKENS="16000")
    conversation, turn = ask(workspace, "Summarise five notes")
    while not workspace.context(conversation).compressed_turns:
        ask(workspace, "Go on", conversation)

    sent = [
        each for at in range(len(workspace.turns(conversation))) for each in workspace.sent(conversation, at)
    ]
    assert [each.messages for each in sent] == [request["messages"] for request in chat.requests]
    assert len(turn.summary_hosts) == 5 and leaked(chat.requests) == [] and PLACEHOLDER.search(str(sent))
    counts = {row["purpose"]: row["requests"] for row in footnote("sent", "--json").json["sent"]}
    asides = sum(each.round_num == 0 for each in sent)
    assert counts == {"chat": len(sent) - asides, "summary": asides, "web": 1} and asides > 5


@pytest.mark.parametrize(
    ("settings", "local"),
    [
        ({"LLM_MODEL": "qwen3:8b"}, True),
        ({"LLM_MODEL": "cloudberry:7b"}, True),
        ({"LLM_MODEL": "gemma4:cloud"}, False),
        ({"LLM_MODEL": "gpt-oss:120b-cloud"}, False),
        ({"LLM_MODEL": "qwen3", "LLM_BASE_URL": "https://ollama.com/v1"}, False),
        ({"LLM_MODEL": "qwen3", "LLM_BASE_URL": "http://api.deepseek.com/v1"}, False),
    ],
)
def test_a_cloud_is_never_local(open_workspace, settings, local):
    assert open_workspace(LLM_PROVIDER="ollama", LLM_LOCAL="true", **settings).model.local == local


def test_local_vouches_only_for_the_address_that_it_was_set_with(tmp_path, monkeypatch, open_workspace):
    other = "LLM_BASE_URL=http://models.example/v1\n"
    save_settings({"LLM_BASE_URL": "http://localhost:8000/v1", "LLM_MODEL": "m", "LLM_LOCAL": "true"})
    assert open_workspace().model.local
    write(tmp_path, {".env": other})
    assert not open_workspace().model.local
    write(tmp_path, {".env": f"{other}LLM_LOCAL=true"})
    assert open_workspace().model.local

    write(tmp_path, {".env": other})
    monkeypatch.setenv("LLM_LOCAL", "true")
    assert not open_workspace().model.local
    save_settings({"LLM_BASE_URL": "", "LLM_LOCAL": ""})
    assert open_workspace().model.local


def test_onnxruntime_leaves_no_device_id(folder, tiny_model, tmp_path):
    home = tmp_path / "home"
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    code = (
        "import os, sys, assistant; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1';"
        "assistant.Workspace.open(sys.argv[1]).index.update(); assert 'onnxruntime' in sys.modules"
    )
    env |= {"HOME": str(home), "XDG_CACHE_HOME": str(home), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code, folder], env=env, check=True)
    assert list(home.rglob("*")) == []
