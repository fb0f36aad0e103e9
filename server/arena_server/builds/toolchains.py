"""A sandbox's toolchains: which of them work, and building a bot with one."""

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace

from arena_proto.errors import HostError
from arena_server.builds.running import Ran, run_command
from arena_server.config.languages import BuildsSection, Language
from arena_server.sandbox import Sandbox
from arena_server.store.builds import Build
from arena_server.strategies import Strategy
from arena_server.strategies.bundles import relative_files

_SANDBOX_LIMITS = {"cpu_seconds", "memory_mb", "disk_mb", "processes"}


@dataclass(frozen=True)
class Toolchains:
    """It holds only settings, so it can be sent to a worker."""

    sandbox: Sandbox
    languages: Mapping[str, Language]
    limits: BuildsSection

    def survey(self) -> tuple[dict[str, Language], dict[str, str]]:
        """The languages that work, and what is wrong with each of the others."""
        troubles = {}
        for key, language in self.languages.items():
            try:
                if trouble := self._trouble(language):
                    troubles[key] = trouble
            except HostError as error:
                troubles[key] = str(error)
        return {k: each for k, each in self.languages.items() if k not in troubles}, troubles

    def build(self, source: Strategy, build: Build) -> Ran:
        """Build `source`. If that fails because the toolchain does, it raises a `HostError`."""
        files = relative_files(source)
        ran = self._build(build.command, files) if build.command else Ran("", None, files)
        program = str(source.spec.args[0])
        name = program.removeprefix(f"{source.folder}/")
        if not ran.failure and name != program and name not in ran.files:
            hidden = "; hidden files are not kept" * ("/." in f"/{name}")
            return Ran(ran.printed, f'left no file "{name}", which is the program to run{hidden}')
        language = self.languages.get(build.language)
        if ran.failure and language and (trouble := self._trouble(language)):
            raise HostError(f"the toolchain of {language.name} no longer works: {trouble}")
        return ran

    def _build(self, command: str, files: Mapping[str, bytes]) -> Ran:
        limits = self.limits.model_dump(include=_SANDBOX_LIMITS)
        sandbox = replace(self.sandbox, section=self.sandbox.section.model_copy(update=limits))
        return run_command(sandbox, command, files, self.limits)

    def _trouble(self, language: Language) -> str | None:
        """With no sandbox, or no sample, it is enough that the commands' programs are there."""
        name = f"sample{language.suffixes[0]}"
        build, run = language.commands(name)
        firsts = [line.split()[0].strip("'\"") for line in (build, run) if line]
        # What has a relative path is the bot's own, and what has an = sets a variable.
        programs = [p for p in firsts if "=" not in p and (p.startswith("/") or "/" not in p)]
        if self.sandbox.kind == "none":
            if os.name != "posix":
                return "a build needs a POSIX shell"
            return next((f"there is no {p}" for p in programs if not shutil.which(p)), None)
        steps = [
            f"{{ command -v {word} >/dev/null || {{ echo there is no {word}; exit 1; }} }}"
            for word in map(shlex.quote, programs)
        ]
        sample = language.sample
        steps += [f"({build}\n)"] if build and sample else []
        ran = self._build(" && ".join(steps) or "true", {name: (sample or "").encode()})
        if sample and not ran.failure:
            ran = run_command(self.sandbox, run, ran.files, self.limits)  # Under a bot's limits.
        said = " ".join(ran.printed.split())[:300] or f"its sample {ran.failure}"
        return f"in the sandbox, {said}" if ran.failure else None
