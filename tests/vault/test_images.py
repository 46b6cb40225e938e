import pytest

from assistant.errors import Unreadable
from assistant.vault.links import MAX_IMAGE_MB, Images
from tests.folders import write

FILES = ("a/b/x.png", "x.png", "assets/50% off.jpg", "a/pics/Far.gif", "z/far.gif", "z/pics/deep/y.svg")


@pytest.fixture
def images(folder):
    write(folder, {path: path for path in (*FILES, "../outside.png", "a/b/keys.txt", ".trash/old.png")})
    return Images(folder, "a/b/note.md")


@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("x.png", "a/b/x.png"),
        ("../../x.png", "x.png"),
        ("/x.png", "x.png"),
        ("../assets/50%25%20off.jpg", "assets/50% off.jpg"),
        ("far.gif", "a/pics/Far.gif"),
        ("deep/y.svg", "z/pics/deep/y.svg"),
    ],
)
def test_an_image_is_found_as_obsidian_and_logseq_find_it(images, target, path):
    assert images.read(target).data == path.encode()


@pytest.mark.parametrize(
    "target",
    ["../../../outside.png", "out.png", "keys.txt", "keys.png", "old.png", "big.png", "a", "", "\0.png"],
)
def test_only_image_files_of_a_modest_size_inside_the_folder_are_read(images, folder, target):
    (folder / "out.png").symlink_to(folder.parent / "outside.png")
    (folder / "keys.png").symlink_to(folder / "a/b/keys.txt")
    (folder / "big.png").write_bytes(bytes(MAX_IMAGE_MB * 1_000_000 + 1))
    with pytest.raises(Unreadable):
        images.read(target)
