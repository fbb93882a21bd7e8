from coordinator.agents.brief import numbered
from tests.support.team import one_file

DIFF = """\
diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -9,2 +10,2 @@ def total():
 kept
--- gone
+++ new
\\ No newline at end of file
diff --git a/b.py b/b.py
--- /dev/null
+++ b/b.py
@@ -0,0 +1 @@
+first
"""


def test_a_diff_is_numbered_as_the_patched_files_are():
    changed = [line for line in numbered(DIFF).splitlines() if line not in DIFF.splitlines()]

    assert changed == ["10\t kept", "\t--- gone", "11\t+++ new", "1\t+first"]


async def test_a_reviewer_reads_the_numbered_diff(team):
    team.plans(one_file("tax"))
    await team.run("plan")

    assert "\n1\t+NAME = 'tax'" in team.asked("reviewer")[0].text
