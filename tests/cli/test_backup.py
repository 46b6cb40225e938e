def test_a_backup_made_after_the_notes_moved_restores_to_their_new_place(footnote, folder, tmp_path):
    footnote("memory", "add", "I live in Leeds")
    moved = folder.rename(tmp_path / "moved")
    saved = footnote("backup").stdout.strip()
    assert "doesn't exist" in footnote("restore", saved).stderr
    fresh = {"FOOTNOTE_DATA_DIR": str(tmp_path / "another machine")}
    assert "memories: 1" in footnote("restore", saved, "--notes", moved, **fresh).stdout
    assert "I live in Leeds" in footnote("memory", "--notes", moved, **fresh).stdout
    assert "I live in Leeds" in footnote("memory", "--notes", moved).stdout
    assert footnote("restore", saved, "--notes", moved).returncode == 2
    assert "is kept in" in footnote("restore", saved, "--notes", moved, "--replace").stdout
