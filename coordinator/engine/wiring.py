"""Putting together what a session's jobs work with."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from coordinator.agents.agent import AgentServices
from coordinator.agents.mcp_servers import McpServers
from coordinator.agents.prompts import Prompts
from coordinator.agents.roles import load_roles
from coordinator.domain.network import Allowlist
from coordinator.domain.settings import FrozenSettings, Settings
from coordinator.engine.checks.cache import CheckCache
from coordinator.engine.checks.cluster import checker_for
from coordinator.engine.checks.local import LocalChecker
from coordinator.engine.checks.run import SessionChecks
from coordinator.engine.checks.session_pool import fit_to_session
from coordinator.engine.checks.worktree_pool import WorktreePool
from coordinator.engine.context import SessionContext
from coordinator.engine.network import SessionNetwork
from coordinator.engine.run_agent import run_loop
from coordinator.engine.session_branch import SessionBranch
from coordinator.engine.warm import WarmWorktrees
from coordinator.journal.folder import SessionFolder, home
from coordinator.journal.recorder import Recorder
from coordinator.models.calls import Gateway
from coordinator.models.gateway import LiveGateway
from coordinator.settings.layers import user_file
from coordinator.workspace.git.locate import Location
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.repomap import RepoMap
from coordinator.workspace.sandbox.backends.temp import remove_unused
from coordinator.workspace.sandbox.choose import open_sandbox
from coordinator.workspace.sandbox.runner import Sandbox
from coordinator.workspace.secrets import masker_for


async def build_context(
    recorder: Recorder,
    settings: Settings,
    stack: AsyncExitStack,
    gateway: Gateway | None,
    origin: Path | None,
) -> SessionContext:
    """What needs closing is put on `stack`."""
    start, folder = recorder.state.start, recorder.folder
    root = Path(start.root)
    repository = Repository(Location(root, Path(start.git_dir)))
    recorder.masker = masker_for(start.rules, [root, *folder.worktrees.glob("[!.]*")])
    network = SessionNetwork(recorder, settings)
    sandbox = sandbox_for(settings, start.rules, origin or root, folder, network.allowlist)
    stack.callback(remove_unused)
    mcp = McpServers(settings.mcp, root)
    stack.push_async_callback(mcp.close)
    services = AgentServices(
        mcp=mcp,
        run_loop=run_loop,
        recorder=recorder,
        settings=settings,
        roles=load_roles(root),
        prompts=Prompts(root),
        gateway=gateway or live_gateway(settings, stack),
        sandbox=sandbox,
        repomap=RepoMap(repository, folder.caches / "map"),
    )
    pool = WorktreePool(
        repository, sandbox, start.rules, folder.worktrees, folder.scratch, settings.command_timeout
    )
    fit_to_session(pool, recorder)
    cache = CheckCache(pool, recorder)
    checker = await checker_for(settings, pool, stack, network.stop_if_undecided, cache)
    idle_checker = LocalChecker(pool.another("idle"), 1, network.stop_if_undecided, cache)
    checks = SessionChecks(recorder, repository, checker, idle_checker, cache)
    branch = SessionBranch(recorder, repository)
    return SessionContext(recorder, repository, services, pool, checks, branch, WarmWorktrees(pool))


def sandbox_for(
    settings: Settings,
    rules: FrozenSettings,
    checkout: Path,
    folder: SessionFolder,
    allowlist: Callable[[], Allowlist] | None = None,
) -> Sandbox:
    cluster = settings.cluster
    cluster_key = cluster and (cluster.tls_key or cluster.tls_cert)
    private = [*rules.hide, *([cluster_key] if cluster_key else [])]
    return open_sandbox(
        rules.sandbox,
        checkout=checkout,
        hidden=[home(), user_file().parent, *(checkout / Path(p).expanduser() for p in private)],
        packages=folder.caches / "packages",
        marker=str(folder.path),
        memory_mb=settings.memory_mb,
        max_processes=settings.max_processes,
        pass_env=rules.pass_env,
        services=rules.services,
        allowlist=allowlist or (lambda: Allowlist.of(settings.allow_hosts, settings.local_ports)),
    )


def live_gateway(settings: Settings, stack: AsyncExitStack) -> Gateway:
    gateway = LiveGateway(
        model=settings.model,
        api_base=settings.api_base,
        timeout=settings.model_timeout,
        fallbacks=settings.fallback_models,
        window=settings.context_window,
    )
    stack.push_async_callback(gateway.close)
    return gateway
