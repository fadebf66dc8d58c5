"""A real git repository with a client connected, as an editor's window has."""

from tests.support.sandbox import eventually


class Checkout:
    def __init__(self, box, root):
        self.box, self.root = box, root
        self.client = box.client(root)

    @classmethod
    def of(cls, box, name, files):
        checkout = cls(box, box.repository(name))
        checkout.write(files)
        checkout.commit()
        return checkout

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        self.write({path: text.replace(old, new)})

    def git(self, *arguments):
        return self.box.git(self.root, *arguments)

    def commit(self, message="Change some files"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def worktree(self, branch):
        folder = self.root.with_name(f"{self.root.name}-{branch}")
        self.git("worktree", "add", "-q", "-b", branch, folder)
        return Checkout(self.box, folder)

    def until_watched(self):
        eventually(lambda: str(self.root) in self.client.status()["watched"])

    def snapshot(self):
        """Of everything in the folder, git's own files too."""
        return {
            path: (found.st_mtime_ns, found.st_size)
            for path in self.root.rglob("*")
            if (found := path.lstat())
        }
