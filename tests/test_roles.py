import pytest

from examples import APPROVED, roles, tech

ROLE, TECH = "specs/search/ROLE.md", "specs/search/TECH.md"
SAME, PLACEHOLDER = "verifier_is_author", "role_placeholder"
NOT_APPROVED, SELF, CHANGED = (
    "direction_not_approved",
    "direction_self_approved",
    "direction_changed",
)
CHINESE = """\
# Roles
| 位置 | 谁 | 会话 | 状态 |
| --- | --- | --- | --- |
| author | 小林 | 会话-1 | 进行中 |
| implementer | 未分配 | 未分配 | 未开始 |
| verifier | 小王 | 会话-2 | 未开始 |
## Boundaries
- verifier 不得与 author 同会话。
"""


def claim(repo, role, session, *options):
    env = {"CLAUDE_CODE_SESSION_ID": session}
    result = repo.cli("roles", "claim", "search", role, *options, env=env)
    repo.git("add", "-A")
    return result


@pytest.mark.parametrize(
    "verifier",
    [
        "s-1",
        "`S-1`",
        "**s-1**",
        "ｓ－１",
        "s - 1",
        "s\u200b-1",
        "_s-1_",
        "[s-1](http://a/b)",
        "s-9, s-1",
    ],
)
def test_the_verifier_is_not_the_author_however_it_is_typed(repo, verifier):
    repo.stage(ROLE, roles(verifier=verifier))
    assert repo.commit().places == [(SAME, ROLE, 7)]


@pytest.mark.parametrize(
    ("author", "verifier"),
    [("s-1", "s-11"), ("opus, s-1", "opus, s-2"), ("[log](http://a/1)", "[log](http://a/2)")],
)
def test_sessions_that_differ(repo, author, verifier):
    repo.stage(ROLE, roles(author, verifier))
    assert repo.commit().codes == []


def test_any_author_row_counts_and_so_does_the_base_version(repo):
    two_authors = roles(author="s-1 | done |\n| author | lin | s-5", verifier="s-1")
    repo.stage(ROLE, two_authors)
    assert repo.commit().codes == [SAME]
    repo.stage(ROLE, roles())
    repo.save()
    repo.stage(ROLE, roles(author="s-7", verifier="s-1"))
    assert "before this change" in repo.commit().only["message"]


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "—",
        "???",
        "<会话B>",
        "<session>",
        "TBD",
        "todo",
        "N/A",
        "None",
        "xx",
        "待定",
        "未开始填写",
    ],
)
def test_placeholders(repo, cell):
    repo.stage(ROLE, roles(author=cell, verifier=cell))
    assert repo.commit().places == [(PLACEHOLDER, ROLE, 5), (PLACEHOLDER, ROLE, 7)]


def test_unassigned_holds_until_the_work_starts_and_not_for_the_checker(repo):
    repo.stage(TECH, tech())
    repo.stage(ROLE, roles(implementer="unassigned", verifier="未分配"))
    assert repo.commit().codes == []
    assert repo.run("check-roles", ROLE, "--format", "json").codes == [PLACEHOLDER] * 2
    repo.stage(ROLE, roles(author="unassigned", implementer="unassigned", status="in progress"))
    assert repo.commit().codes == [PLACEHOLDER] * 2


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (CHINESE, []),
        (roles().replace("role | who | session | status", "a | b | c | d"), []),
        (
            "| session | role | who |\n|-|-|-|\n" + "| 1 | author | a |\n| 2 | implementer | a |\n"
            "| 1 | verifier | a |\n## 边界\n验证者不能和作者用同一个会话",
            [SAME],
        ),
        (
            roles().replace("| role", "```\n| role").replace("\n## B", "```\n## B"),
            ["role_table_missing"],
        ),
        (
            roles().replace("| role", "<!--\n| role").replace("\n## B", "-->\n## B"),
            ["role_table_missing"],
        ),
        (roles().replace("| implementer", "| reviewer"), ["role_missing"]),
        (roles().replace("must not", "may"), ["role_boundary_missing"]),
        (roles().replace("## Boundaries", "## Notes"), ["role_boundary_missing"]),
        (roles().replace("- The verifier", "## Other\n- The verifier"), ["role_boundary_missing"]),
    ],
)
def test_tables_and_boundaries(repo, text, codes):
    repo.stage(ROLE, text)
    assert repo.commit().codes == codes


def test_a_spec_needs_its_role_file_until_it_is_removed(repo):
    repo.stage(TECH, tech())
    assert repo.commit().places == [("role_file_missing", ROLE, None)]
    repo.stage(ROLE, roles())
    assert repo.commit().codes == []
    repo.git("rm", "-q", ROLE)
    assert repo.commit().codes == ["role_file_missing"]
    repo.git("rm", "-q", TECH)
    assert repo.commit().codes == []


def test_the_checker_works_outside_a_repository(repo):
    repo.write("../loose/good/role.md", roles())
    repo.write("../loose/bad/ROLE.md", roles(verifier="s-1"))
    assert repo.run("check-roles", "good", cwd="../loose").status == 0
    result = repo.run("check-roles", "bad/ROLE.md", "none/ROLE.md", "--format=json", cwd="../loose")
    assert result.places == [(SAME, "bad/ROLE.md", 7), ("role_file_missing", "none/ROLE.md", None)]
    assert repo.run("check-roles").refused("PATH")


@pytest.mark.parametrize(
    ("approval", "codes"),
    [
        (APPROVED, []),
        ("- 方向确认：通过（时间：2026-09-30 16:20 CST，确认人：小王）", []),
        ("**Direction:** Approved by Wang on 2026-09-30", []),
        ("- Direction: approved (2026-09-30, by wang / claude)", []),
        (f"- Direction: rejected (2026-09-29, by wang)\n{APPROVED}", []),
        (f"{APPROVED}\n- Direction: rejected (2026-09-29, by wang)", []),
        ("- 方向确认：不通过（时间：2026-09-30 16:20，确认人：小王）", [NOT_APPROVED]),
        ("- 方向确认：通过 / 拒绝（时间：2026-09-30，确认人：小王）", [NOT_APPROVED]),
        ("- Direction: not approved (2026-09-30, by wang)", [NOT_APPROVED]),
        ("- Direction: approved (by wang)", [NOT_APPROVED]),
        ("- Direction: approved (2026-02-30, by wang)", [NOT_APPROVED]),
        (f"{APPROVED}\n- Direction: rejected (2026-09-30, by wang)", [NOT_APPROVED]),
        (f"## Notes\n{APPROVED}", [NOT_APPROVED]),
        (f"```\n{APPROVED}\n```\n<!-- {APPROVED} -->", [NOT_APPROVED]),
        ("- Direction: approved (2026-09-30)", [SELF]),
        ("- Direction: approved (2026-09-30, by <approver>)", [SELF]),
        ("- Direction: approved (2026-09-30, by **Lin**)", [SELF]),
        ("- 方向确认：通过（时间：2026-09-30，确认人：s-1）", [SELF]),
    ],
)
def test_approvals(repo, approval, codes):
    repo.stage(ROLE, roles(status="in progress"))
    repo.stage(TECH, tech(approval))
    assert repo.commit().codes == codes


@pytest.fixture
def approved(repo):
    repo.stage(ROLE, roles(status="in progress"))
    repo.stage(TECH, tech())
    repo.save()
    return repo


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("To be worked out.", "See src/a.py:12.", []),
        ("Answer queries offline.", "Answer queries\noffline.  ", []),
        ("offline", "online", [CHANGED]),
        ("popularity", "recency", [CHANGED]),
        ("on disk.", "on disk.\n\n### Cache\n\nAnd in memory.", [CHANGED]),
        ("## Goals", "## Wishes", [CHANGED]),
    ],
)
def test_only_the_direction_is_frozen(approved, old, new, codes):
    approved.replace(TECH, old, new)
    assert approved.commit().codes == codes


def test_a_new_approval_allows_a_new_direction_but_retyping_the_old_one_does_not(approved):
    approved.stage(TECH, tech(APPROVED.replace("approved", "Approved") + ".", goal="Other."))
    assert approved.commit().codes == [CHANGED]
    approved.stage(TECH, tech(f"{APPROVED}\n{APPROVED}", goal="Other."))
    assert approved.commit().codes == []


def test_a_change_after_an_approval_in_the_same_range(repo):
    repo.git("tag", "base")
    repo.stage(ROLE, roles())
    for text in (tech(""), tech(goal="Reworked."), tech(goal="Changed after.")):
        repo.stage(TECH, text)
        repo.save()
    assert repo.check("--range", "base..HEAD~").codes == []
    assert repo.check("--range", "base..HEAD").codes == [CHANGED]
    repo.stage(TECH, tech(goal="Reworked."))
    assert repo.commit().codes == [], "putting the approved direction back is no change"
    assert repo.check("--range", "base..HEAD").codes == []


def test_the_contracts_whole_workflow(pushed):
    pushed.stage(TECH, tech(""))
    claim(pushed, "author", "s-1")
    assert pushed.commit().codes == []
    pushed.stage(TECH, tech("", goal="A better draft."))
    assert pushed.commit().codes == []
    pushed.stage(TECH, tech(goal="A better draft."))
    assert pushed.commit().codes == []
    claim(pushed, "implementer", "s-2")
    pushed.stage("src/search.py")
    pushed.log()
    assert pushed.commit().codes == []
    pushed.replace(TECH, "To be worked out.", "The index is in src/search.py.")
    assert pushed.commit().codes == []
    claim(pushed, "verifier", "s-3")
    assert pushed.run("check-roles", ROLE).status == 0
    assert pushed.commit().codes == []
    assert pushed.push().codes == []


class TestAcceptanceCases:
    def test_the_author_cannot_approve_in_their_own_session(self, repo):
        claim(repo, "author", "s-1")
        repo.stage(TECH, tech("- Direction: approved (2026-09-30, by wang, session s-1)"))
        assert repo.commit().codes == [SELF]

    def test_the_implementer_may_edit_the_document_but_not_the_direction(self, approved):
        approved.stage(TECH, tech(goal="Other.", detail="More."))
        assert approved.commit().places == [(CHANGED, TECH, 3)]

    def test_the_authors_session_cannot_verify(self, approved):
        refusal = claim(approved, "verifier", "S-1")
        assert (refusal.status, SAME in refusal.stderr) == (1, True)
        approved.replace(ROLE, "s-3", "s-1")
        assert approved.commit().codes == [SAME]

    def test_another_model_changes_no_boundary(self, approved):
        approved.replace(ROLE, "lin / claude | s-3", "wang / codex | s-1")
        assert approved.commit().codes == [SAME]

    def test_the_same_model_in_a_new_session_may_verify(self, approved):
        assert claim(approved, "verifier", "s-4", "--who", "lin / claude").status == 0
        assert approved.commit().codes == []


class TestClaim:
    def test_it_changes_one_row_and_keeps_the_rest(self, repo):
        repo.write(ROLE, CHINESE.replace("\n", "\r\n"))
        env = {"CODEX_THREAD_ID": "t|1"}
        repo.cli("roles", "claim", "specs/search", "implementer", env=env, cwd="src")
        expected = CHINESE.replace("未分配 | 未分配 | 未开始", "lin | t\\|1 | 进行中")
        assert repo.read(ROLE) == expected.replace("\n", "\r\n")

    def test_an_earlier_author_session_stays_barred(self, repo):
        claim(repo, "author", "s-1")
        claim(repo, "author", "s-2")
        assert claim(repo, "verifier", "s-1").status == 1

    def test_it_invents_no_id_and_stays_under_specs(self, repo):
        assert repo.cli("roles", "claim", "a", "author").refused("--session")
        assert repo.cli("roles", "claim", "a", "author", "--session", "TBD").refused("placeholder")
        assert repo.cli("roles", "claim", "../../x", "author", "--session", "s").refused("outside")
