import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coordinator.domain.command_policy import Confinement, judge, uses_package_manager
from coordinator.domain.network import Allowlist

WORKTREE = "/state/worktrees/api"
FULL = Confinement(files=True, network=True)
NOTHING = Confinement(files=False, network=False, signals=False)


def verdict(command, confinement=FULL, **rules):
    return judge(command, worktree=WORKTREE, confinement=confinement, **rules)


def each(lines):
    """One command a line; ⏎ stands for a newline inside one."""
    commands = [line.strip().replace("⏎", "\n") for line in lines.strip().splitlines()]
    return pytest.mark.parametrize("command", commands)


@each(r"""
    python -m pytest -q tests/ 2>&1 | tail -20
    CI=1 npm test -- --grep install && npm run build; cargo test; go test ./...
    uv run pytest -k 'publish or deploy'
    rm -rf build node_modules/.cache /tmp/out "$TMPDIR/x" /state/worktrees/api/dist
    cd src && rm -r ../build; cd ..; mv a.py b.py
    d=$(mktemp -d); cp -r . "$d"; rm -rf "$d"
    cp /etc/hosts . && sed -i 's/a/b/' hosts > /dev/null
    find . -name '*.pyc' -exec rm {} \; ; find . -name x -delete; ls | xargs rm
    git status && git diff HEAD -- a.py && git log --grep push && git -C src blame a.py
    git show HEAD:a.py > a.py; git branch; git branch -a; git tag -l 'v*'; git remote -v
    git stash list; git config user.name; git config --get core.bare; git apply fix.patch
    cd /tmp/try && git init && git add . && git commit -m x
    git -C "$(mktemp -d)" commit -m x
    echo 'git push' "rm -rf /" # sudo reboot
    grep -rn "curl https://example.com" docs
    cat > notes.md <<'END'⏎`git push` and $(sudo x)⏎END
    python - <<END⏎print("it's fine")⏎END
    cat <<END > out.txt⏎text⏎END
    python -m http.server 8000 & pid=$!; curl -s http://localhost:8000/a -o page.html; kill $pid
    for f in *.py; do python "$f"; done; [ -f x ] && [[ -d y ]] || true
    sh scripts/test.sh; bash -c 'make test'; timeout 5 ./run
    command -v curl; docker --version; pip list; pip install --no-index -e .
    "$VIRTUAL_ENV/bin/python" -m pytest; source .venv/bin/activate
    pytest \⏎  -q
""")
def test_ordinary_work_never_asks(command):
    assert verdict(command).action == "allow"


@each(r"""
    git push
    ls && git push origin HEAD
    ls | (cd src; git -c a=b -C . push)
    echo "$(git push)"
    echo `git push`
    cat <(git push)
    if true; then f() { git push; }; fi
    /usr/bin/git "pu"'sh'
    g\it pu\⏎sh
    git > log push
    true && git 2>&1 push
    env -u A B=1 nice -n 5 timeout -s KILL 5 git push
    echo x | xargs -n 1 git push
    find . -exec git push \;
    bash -lc "sh -c 'git push'"
    bash -euo pipefail -c 'git push'
    eval git push
    trap 'git push' EXIT
    sh <<< 'git push'
    bash <<END⏎git push⏎END
    cat <<END⏎`git push`⏎END
    npm publish
    pnpm --filter web publish
    uv run python3 -m twine upload dist/*
    cargo +nightly publish
    docker push image
    gh pr create
    terraform -chdir=infra apply
    kubectl -n prod delete pod x
    npm run deploy:prod
""")
def test_pushing_publishing_and_deploying_ask_however_they_are_written(command):
    found = verdict(command)

    assert (found.action, found.high_risk, found.needs_network) == ("ask", True, True)


@each("""
    curl https://example.com
    curl localhost:8000 example.com
    curl http://localhost@example.com
    wget "$URL"
    python3.11 -m pip install requests
    npm ci
    git clone https://example.com/x.git
    rsync -a . host:backup
    echo hi > /dev/tcp/example.com/80
""")
def test_using_the_network_asks(command):
    found = verdict(command)

    assert (found.action, found.high_risk, found.needs_network) == ("ask", False, True)


@each("""
    rm -rf /
    rm -rf ~/work
    rm -rf "$HOME"
    rm -rf ../api-other
    cd .. && rm -rf web
    cd && rm -rf work
    find / -name x -delete
    find ~ -exec rm {} +
    echo x >> ~/.bashrc
    cp a /usr/local/bin/
    dd if=a of=/dev/sda
    chmod -R 777 /etc
    sudo make install
    docker run image
""")
def test_changing_the_machine_asks_twice(command):
    found = verdict(command)

    assert (found.action, found.high_risk, found.needs_network) == ("ask", True, False)


@each(r"""
    echo 'unclosed
    $TOOL run
    git $ACTION
    git {push,origin}
    {git,push}
    git $'\x70ush'
    git -c alias.p=push p
    cat script | sh
    eval "$CODE"
    env -S 'git push'
    env env env env env env env env env env env env env env env env env ls
""")
def test_what_cannot_be_known_asks(command):
    assert verdict(command).action == "ask"


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("git add -A && git commit -m x && git push", "commits for you"),
        ("git checkout -- a.py", "git show HEAD:path > path"),
        ("git reset --hard", "git show HEAD:path > path"),
        ("git stash", "Copy the file"),
        ("git stash push -m list", "Copy the file"),
        ("git config user.name x", "git -c"),
        ("git config --unset user.name", "git -c"),
        ("git branch -D main", "Stay in this worktree"),
        ("git worktree add ../x", "Stay in this worktree"),
        ("sudo pkill -f node", "kill $pid"),
        ("kill -9 $(pgrep node)", "kill $pid"),
        ("lsof -ti :8000 | xargs kill", "kill $pid"),
        ("kill -9 -1", "kill $pid"),
    ],
)
def test_shared_git_state_and_killing_by_name_are_refused_with_advice(command, advice):
    found = verdict(command, allow=["*"])

    assert found.action == "refuse" and advice in found.reasons[0]


@each("""
    ls -la src && cat a.py | grep -n x | sort | uniq -c 2>/dev/null
    cd src && git --no-pager diff HEAD~1 && sed -n 1,20p a.py
    find . -name '*.py'
    ruff check . && pytest -q
    pytest -q | tail -5
""")
def test_with_no_sandbox_checks_and_looking_run(command):
    assert verdict(command, NOTHING, checks=["ruff check . && pytest -q"]).action == "allow"


@each("""
    python a.py
    pytest -q -p evil
    PYTEST_ADDOPTS=x pytest -q
    cd / && pytest -q
    pytest -q > a.py
    ./cat a.py
    PATH=. ; ls
    export PATH=.; ls
    cat ~/.ssh/id_rsa
    cat < ../../journal
    cat .*/.*/journal
    grep -f/etc/passwd a
    cat "$FILE"
    sort -ro a.py b.py
    sort --out=a.py b.py
    rg --pre ./x y
    sed -n '1e id' a.py
    find . -delete
    git diff --output=a.py
    git -c core.pager=x log
    env
""")
def test_with_no_sandbox_everything_else_asks(command):
    assert verdict(command, NOTHING, checks=["pytest -q"]).action == "ask"


@each("""
    npx cowsay
    python -c 'import urllib.request as r; r.urlopen(url)'
    curl localhost:5432
    kill 1234
""")
def test_what_the_back_end_cannot_enforce_becomes_a_question(command):
    partial = Confinement(files=True, network=False, signals=False)

    assert verdict(command).action == "allow"
    assert verdict(command, partial).action == "ask"
    assert verdict("pytest -q", partial).action == "allow"


@pytest.mark.parametrize("command", ["pytest", "ls"])
def test_an_agent_that_wants_the_network_asks(command):
    found = verdict(command, network=True, checks=["pytest"])

    assert (found.action, found.needs_network) == ("ask", True)


def test_an_allow_rule_gives_the_network_to_its_own_command_only():
    rules = {"allow": ["pip install *"]}
    found = verdict("cd src && pip install x 2>&1 | tail", **rules)

    assert (found.action, found.needs_network) == ("allow", True)
    assert verdict("pip install x && python upload.py", **rules).action == "ask"
    assert verdict("./pip install x", **rules).action == "ask"
    assert verdict("pip install x > ~/.bashrc", **rules).action == "ask"


def test_the_strictest_personal_rule_wins():
    rules = {"allow": ["make *"], "ask": ["make db-*"], "refuse": ["make db-drop *"]}

    assert verdict("make test", NOTHING, **rules).action == "allow"
    assert verdict("make db-migrate", **rules).action == "ask"
    assert verdict("env A=1 /usr/bin/make db-drop", **rules).action == "refuse"


WORDS = "git sh -c env find -exec xargs trap cd cp kill curl flock <<E <<< E -- x"
PIECES = [*WORDS.split(), *" '\"`$(){}<>&|;\\\n\0\ud800"]


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_any_text_gets_a_verdict_and_a_no_has_a_reason(command):
    found = verdict(command, NOTHING)

    assert bool(found.reasons) == (found.action != "allow")


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("curl -s https://docs.shop.test/a?b", "allow"),
        ("wget https://pay.test/", "allow"),
        ("wget http://pay.test/", "ask"),
        ("curl https://docs.shop.test https://other.test", "ask"),
        ("curl https://docs.shop.test@other.test/", "ask"),
        ("curl https://$NAME.shop.test/", "ask"),
    ],
)
def test_a_client_of_allowed_hosts_does_not_ask(command, action):
    allowlist = Allowlist.of(["*.shop.test", "pay.test:443"])
    found = verdict(command, Confinement(files=True, network=True, allowlist=allowlist))

    assert (found.action, found.needs_network) == (action, action == "ask")


def test_a_package_manager_is_known_through_its_wrappers():
    assert uses_package_manager("cd api && env A=1 python -m pip install rates")
    assert not uses_package_manager("curl https://shop.test/pip")
