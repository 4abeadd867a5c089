"""The process that renders a chat template: a job on standard input, and its answer on standard output."""

import faulthandler
import json
import sys
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MEMORY = 2_000_000_000


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _render(job: dict[str, Any]) -> list[str]:
    # Templates are written for these options, this `tojson` and these two functions.
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    environment.globals.update(raise_exception=_refuse, strftime_now=lambda form: datetime.now().strftime(form))
    # {% generation %} only marks the reply for training, and writes what is inside it.
    source = job["template"].replace("endgeneration %}", "endif %}").replace("endgeneration -%}", "endif -%}")
    source = source.replace(" generation %}", " if true %}").replace(" generation -%}", " if true -%}")
    template, room, rendered = environment.from_string(source), job["characters"], []
    for messages in job["conversations"]:
        parts = []
        for part in template.generate(job["variables"], messages=messages, add_generation_prompt=True, tools=None):
            room -= len(part)
            if room < 0:
                _refuse(f"it wrote more than {job['characters']:,} characters")
            parts.append(part)
        rendered.append("".join(parts))
    return rendered


def main() -> None:
    job = json.loads(sys.stdin.buffer.read())
    # This watchdog needs no GIL, so it also ends one long operation, and it outlives whoever started us.
    faulthandler.dump_traceback_later(job["seconds"], exit=True)
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    answer: dict[str, object]
    try:
        answer = {"rendered": _render(job)}
    except Exception as error:
        answer = {"error": str(error)[:300] or type(error).__name__}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
