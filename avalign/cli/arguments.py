"""Putting a command line, as people type it, into the form that Hydra's parser wants."""

import os
import re

_PATH_KEYS = {
    *("corpus.root", "noise.root", "features.root", "store", "out", "targets", "scored_model"),
    *("text", "pretrained", "model.audio.pretrained", "model.video.pretrained"),
    *("decode.lm", "start_from.run"),
}
_PATH_LIST_KEYS = {"models", "hypotheses", "pairs", "language_model.texts"}
_FLAGS_WITH_VALUES = {
    *("--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp"),
    *("--cfg", "-c", "--package", "-p", "--info", "-i"),
}


def with_quoted_paths(argument: str, is_sweep: bool = False) -> str:
    """Hydra's grammar refuses most characters that a path may hold, unless it is in quotes."""
    key, _, value = argument.partition("=")
    if key in _PATH_LIST_KEYS and (listed := re.fullmatch(r"\[([^\[\]'\"]+)\]", value)):
        paths = filter(None, map(str.strip, listed[1].split(",")))
        return f"{key}=[{','.join(map(quoted_path, paths))}]"
    if key.lstrip("+") not in _PATH_KEYS or value in ("", "null") or value[0] in "'\"":
        return argument
    return f"{key}=" + ",".join(map(quoted_path, value.split(",") if is_sweep else [value]))


def quoted_path(path: str) -> str:
    # Shells leave a `~` alone after `corpus.root=`, and in a list.
    return "'" + os.path.expanduser(path).replace("'", "\\'") + "'"  # noqa: PTH111


def flags_first(arguments: list[str]) -> list[str]:
    """The overrides must come in one unbroken run."""
    after_flag = [False, *(argument in _FLAGS_WITH_VALUES for argument in arguments)]
    pairs = zip(arguments, after_flag, strict=False)
    return [a for a, _ in sorted(pairs, key=lambda pair: not (pair[0][:1] == "-" or pair[1]))]
