"""A YAML file, with errors that name the file and the line. Snakemake's own name neither."""

from pathlib import Path

import yaml

from offaxis.errors import InputError


def load_yaml(path: Path, like_snakemake: bool = False) -> dict[str, object]:
    """Snakemake's loader is ten times slower than the C one, and refuses tabs in more places."""
    loader = yaml.SafeLoader if like_snakemake else getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        text = path.read_text("utf-8")
        if text.lstrip().startswith("{"):  # JSON, which allows tabs
            text = text.expandtabs()
        _refuse_repeated_keys(path, yaml.compose(text, loader))
        content = yaml.load(text, loader)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8. Save the file as that."
        ) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", error)
        if start := getattr(error, "context_mark", None):
            problem = f"{problem}, in what starts on line {start.line + 1}"
        raise InputError(
            f"{place}: this is no valid YAML ({problem}). Indent with spaces, close brackets and "
            "quotes, and quote a path that starts with *."
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: it holds no keys. Write at least one, such as `seed: 1`.")
    return content


def _refuse_repeated_keys(file: Path, node: yaml.Node | None) -> None:
    """A loader would keep the last of two equal keys, and drop the other without a word."""
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if str(key.value) in seen:
            line = key.start_mark.line + 1
            raise InputError(f"{file}, line {line}: '{key.value}' appears twice. Join the two.")
        seen.add(str(key.value))
        _refuse_repeated_keys(file, value)
