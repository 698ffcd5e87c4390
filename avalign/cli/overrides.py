"""From Hydra overrides to checked, plain settings. Nothing outside `cli` sees a Hydra config."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import TypeAdapter, ValidationError

from avalign.cli.arguments import flags_first, quoted_path, with_quoted_paths
from avalign.cli.configs import CONFIG_FOLDER, Config
from avalign.cli.submitted import (
    check_submission,
    report_outcomes,
    run_submitted,
    submission_errors,
)
from avalign.errors import AvalignError, Stopped, UsageError

Settings = TypeVar("Settings")

_MOST_TIME_OUTS = 100
_BEST_STATUS_FIRST = (0, 3, 1, 2)


def run_with_overrides(
    command: str,
    argv: list[str],
    job: Callable[[Config], int],
    config_name: str | None = None,
    held_back: Sequence[str] = (),
) -> int:
    """Call `job` with the composed config, or with each config of a `-m` sweep.

    `held_back` are the command's arguments that `job` already knows, and Hydra is not to see.
    """
    statuses = [0]
    failures: list[Exception] = []
    is_sweep = "-m" in argv or "--multirun" in argv
    arguments = [with_quoted_paths(argument, is_sweep) for argument in argv]
    # Made only for submitted jobs, which need a folder that other machines can see.
    sweep_folder = Path("sweeps", f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{os.getpid()}").absolute()
    if check_submission(argv, is_sweep):
        given = dict(argument.partition("=")[::2] for argument in argv)
        logs = Path(given.get("hydra.sweep.dir", sweep_folder), ".submitit")
        print(f"Submitting. The jobs' logs go to {logs}", file=sys.stderr)
    if "hydra/launcher=submitit_slurm" in argv:
        # Every command resumes, so a job that runs out of time may be queued again.
        arguments.insert(0, f"hydra.launcher.max_num_timeout={_MOST_TIME_OUTS}")

    @hydra.main(str(CONFIG_FOLDER), config_name or command, version_base="1.3")
    def run_job(config: DictConfig) -> None:
        this = HydraConfig.get()
        if this.mode == RunMode.MULTIRUN and "submitit" in this.launcher._target_:
            own = _plain_arguments(_own_output_folder(plain(config), arguments))
            return run_submitted([command, *own, *held_back], sweep_folder, this.job.num)
        if failures and isinstance(failures[-1], Stopped):
            return
        # Held back, since Hydra would announce the error in its own words.
        try:
            settings = plain(config)
            statuses.append(job(settings | _own_output_folder(settings, arguments)))
        except (AvalignError, OSError, HydraException, OmegaConfBaseException) as error:
            failures.append(error)

    # Hydra reads its arguments from sys.argv, and exits on an error unless told to raise it.
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.object(sys, "argv", [f"avalign {command}", *flags_first(arguments)]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        submission_errors(),
    ):
        OmegaConf.register_new_resolver(
            "sweep_folder",
            lambda launcher: str(sweep_folder) if "submitit" in launcher else scratch,
            replace=True,
        )
        try:
            run_job()
            for earlier in failures[:-1]:
                print(f"avalign {command}: error: {earlier}", file=sys.stderr)
            if failures:
                raise failures[-1]
        except (HydraException, OmegaConfBaseException) as error:
            raise _usage_error(error, command) from error
        finally:
            statuses += report_outcomes(sweep_folder)
    return max(statuses, key=_BEST_STATUS_FIRST.index)


def plain(config: DictConfig) -> Config:
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise UsageError(f"give {' and '.join(f'{key}=...' for key in missing)}")
    return OmegaConf.to_container(config, resolve=True)  # type: ignore[return-value]


def checked(config: Config, settings_type: type[Settings]) -> Settings:
    try:
        return TypeAdapter(settings_type).validate_python(config, extra="forbid")
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"])
        raise UsageError(f"{key}={fault['input']}: {fault['msg']}") from error


def _plain_arguments(paths: Config) -> list[str]:
    """The command line that would run this job of a sweep alone."""
    this = HydraConfig.get()
    folders = [s.path for s in this.runtime.config_sources if s.provider == "command-line"]
    flags = [f"--config-dir={folder}" for folder in folders]
    return [*flags, *this.overrides.task, *(f"{k}={quoted_path(v)}" for k, v in paths.items())]


def _own_output_folder(config: Config, arguments: list[str]) -> Config:
    """In a sweep whose jobs all name one folder, each gets a folder in it, named by its values."""
    key = "out" if "out" in config else "store"
    if HydraConfig.get().mode != RunMode.MULTIRUN:
        return {}
    parsed = OverridesParser.create().parse_overrides(
        [a for a in arguments if "=" in a and a[0] != "-"]
    )
    # Shards are parts of one store.
    swept = {each.key_or_group for each in parsed if each.is_sweep_override()} - {"shard"}
    if key in swept or any(a.startswith(f"{key}=") and "${" in a for a in arguments):
        return {}
    chosen = [o for o in HydraConfig.get().overrides.task if o.lstrip("+").split("=")[0] in swept]
    name = ",".join(chosen).replace("/", "_").replace("'", "")
    return {key: str(Path(config[key], name))}


def _usage_error(error: Exception, command: str) -> UsageError:
    # Hydra goes on to print its search path, or a link to its grammar.
    message = str(error).split("Config search path")[0].split("See https")[0]
    return UsageError(f"{' '.join(message.split())} (see avalign {command} --help)")
