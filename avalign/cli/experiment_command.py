"""What the commands that take Hydra overrides share: instant help, and the way into Hydra."""

from collections.abc import Callable, Sequence

from avalign.cli.configs import CONFIG_FOLDER, Config

_HYDRA_HELP = """
  --cfg job          print every setting, and do nothing
  --config-dir DIR   also look for configs in DIR
  -m                 sweep over comma-separated values, such as seed=0,1,2
  -m hydra/launcher=submitit_slurm
                     run each job of the sweep through Slurm; see docs/clusters.md"""


def experiment_main(
    command: str,
    usage: str,
    argv: list[str],
    job: Callable[[Config], int],
    config_name: str | None = None,
    held_back: Sequence[str] = (),
) -> int:
    """`usage` may list a config group's choices as, for instance, `{corpus}`."""
    if not argv or "-h" in argv or "--help" in argv:
        choices = {
            group.name: "|".join(sorted(path.stem for path in group.glob("*.yaml")))
            for group in CONFIG_FOLDER.glob("*/")
        }
        print(usage.strip().format(**choices) + "\n" + _HYDRA_HELP)
        return 0 if argv else 2

    from avalign.cli.overrides import run_with_overrides

    return run_with_overrides(command, argv, job, config_name, held_back)
