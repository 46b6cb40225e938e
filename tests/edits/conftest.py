import pytest

from tests.folders import write


class Vault:
    """A folder with a workspace on it, in which a chore is proposed and approved in one call."""

    def __init__(self, root, workspace):
        self.root, self.workspace, self.edits, self.tidying = (
            root,
            workspace,
            workspace.edits,
            workspace.tidying,
        )

    def files(self):
        return {
            f.relative_to(self.root).as_posix(): f.read_bytes() for f in self.root.rglob("*") if f.is_file()
        }

    def text(self, path):
        return (self.root / path).read_bytes().decode()

    def do(self, chore, *arguments):
        return self.edits.approve(getattr(self.tidying, chore)(*arguments).conversation)

    def stage(self, conversation, chore, *arguments):
        """As a tool would, in a conversation that may hold other edits."""
        self.workspace.index.refresh()
        changes = self.workspace.parts.user_data.changes
        return changes.propose_all(conversation, getattr(changes.chores(conversation), chore)(*arguments))

    def graph(self):
        return self.workspace.query("SELECT path, line, resolved FROM links").rows


@pytest.fixture
def vault(tmp_path, open_workspace):
    made = []

    def make(files, obsidian=True, **settings):
        root = write(
            tmp_path / f"vault-{len(made)}", files | ({".obsidian/app.json": "{}"} if obsidian else {})
        )
        made.append(Vault(root, open_workspace(root, **settings)))
        return made[-1]

    return make
