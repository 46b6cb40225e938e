import pytest

from assistant.errors import Unreadable
from assistant.vault.links import MAX_IMAGE_MB, Attachments
from tests.folders import write

FILES = (
    "C#/no.1#2.png",
    "a/b/x.png",
    "x.png",
    "assets/50% off.jpg",
    "a/pics/Far.gif",
    "z/far.gif",
    "z/pics/deep/y.svg",
)


@pytest.fixture
def images(folder):
    write(folder, {path: path for path in (*FILES, "../outside.png", "a/b/keys.txt", ".trash/old.png")})
    return Attachments(folder, "a/b/note.md")


@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("x.png", "a/b/x.png"),
        ("../../x.png", "x.png"),
        ("/x.png", "x.png"),
        ("../assets/50%25%20off.jpg", "assets/50% off.jpg"),
        ("far.gif", "a/pics/Far.gif"),
        ("x.png#icon", "a/b/x.png"),
        ("far.gif#outline#left", "a/pics/Far.gif"),
        ("../../x.png?raw=true", "x.png"),
        ("C#/no.1#2.png", "C#/no.1#2.png"),
        ("C#/no.1#2.png#icon", "C#/no.1#2.png"),
        ("deep/y.svg", "z/pics/deep/y.svg"),
    ],
)
def test_an_image_is_found_as_obsidian_and_logseq_find_it(images, target, path):
    assert images.image(images.find(target)).data == path.encode()


@pytest.mark.parametrize(
    "target",
    ["../../../outside.png", "out.png", "keys.txt", "keys.png", "old.png", "big.png", "a", "", "\0.png"],
)
def test_only_image_files_of_a_modest_size_inside_the_folder_are_read(images, folder, target):
    (folder / "out.png").symlink_to(folder.parent / "outside.png")
    (folder / "keys.png").symlink_to(folder / "a/b/keys.txt")
    (folder / "big.png").write_bytes(bytes(MAX_IMAGE_MB * 1_000_000 + 1))
    with pytest.raises(Unreadable):
        images.image(images.find(target) or target)


def test_any_other_file_is_mere_bytes_and_a_hidden_one_is_refused(images, folder):
    write(
        folder, {"page.html": "<script>", ".obsidian/data.json": "key", ".gitbook/a.png": "", ".env": "key"}
    )
    (folder / "notes.zip").symlink_to(folder / ".env")
    assert images.read("page.html").media_type == "application/octet-stream"
    assert images.read(".gitbook/a.png").media_type == "image/png"
    for path in (
        ".obsidian/data.json",
        "a/../.env",
        "notes.zip",
        "../outside.png",
        str(folder.parent / "outside.png"),
    ):
        with pytest.raises(Unreadable):
            images.read(path)


def test_a_picture_that_arrives_later_is_noticed(images, folder):
    assert images.find("late.png") is None and not images.changed()
    write(folder, {"a/b/late.png": ""})
    assert images.changed()
